package proc

import (
	"slices"
	"strings"
)

// Env is an environment, with an entry NAME=VALUE for each variable. Its methods
// return a changed copy.
type Env []string

// Lookup gives a variable's value, and whether it is set.
func (e Env) Lookup(name string) (value string, ok bool) {
	prefix := name + "="
	for _, entry := range e {
		if value, ok := strings.CutPrefix(entry, prefix); ok {
			return value, true
		}
	}
	return "", false
}

// Get gives a variable's value, which is empty if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With is e with a variable set.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// Without is e without these variables. A name that ends in * stands for every name
// with that prefix.
func (e Env) Without(names ...string) Env {
	remaining := slices.Clone(e)
	for _, name := range names {
		prefix, isPattern := strings.CutSuffix(name, "*")
		if !isPattern {
			prefix = name + "="
		}
		remaining = slices.DeleteFunc(remaining, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	}
	return remaining
}

// Restore is e with a variable as it is in original, which may mean not set.
func (e Env) Restore(name string, original Env) Env {
	if value, ok := original.Lookup(name); ok {
		return e.With(name, value)
	}
	return e.Without(name)
}
