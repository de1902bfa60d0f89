package rig

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/parley/parley/internal/text"
)

// JSON is a decoded value.
type JSON struct{ Value any }

// ParseJSON decodes the first value in s, or gives the zero JSON.
func ParseJSON(s string) JSON {
	var value any
	if err := json.NewDecoder(strings.NewReader(s)).Decode(&value); err != nil {
		return JSON{}
	}
	return JSON{Value: value}
}

// lookup follows a path, and reports whether every step of it exists.
func (j JSON) lookup(path string) (value any, found bool) {
	value = j.Value
	if path == "" {
		return value, value != nil
	}
	for step := range strings.SplitSeq(path, ".") {
		value, found = member(value, step)
		if !found {
			return nil, false
		}
	}
	return value, true
}

// member is an object's field or a list's item.
func member(container any, name string) (value any, found bool) {
	switch container := container.(type) {
	case map[string]any:
		value, found = container[name]
		return value, found
	case []any:
		index, err := strconv.Atoi(name)
		if err == nil && index >= 0 && index < len(container) {
			return container[index], true
		}
	}
	return nil, false
}

// At follows a path such as deliveries.0.rung. A missing value is the zero JSON.
func (j JSON) At(path string) JSON {
	value, _ := j.lookup(path)
	return JSON{Value: value}
}

// Text is the value at a path as it prints, or "" if it is missing or null.
func (j JSON) Text(path string) string {
	if value := j.At(path).Value; value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// List is the items at a path.
func (j JSON) List(path string) []JSON {
	list, _ := j.At(path).Value.([]any)
	var items []JSON
	for _, item := range list {
		items = append(items, JSON{Value: item})
	}
	return items
}

// Want fails the test unless each expectation holds. There are two forms:
//
//	path=value  the field exists, and prints as value
//	!path       the field is absent, from an object or list that does exist
func (j JSON) Want(t testing.TB, expectations ...string) JSON {
	t.Helper()
	for _, expectation := range expectations {
		if !j.meets(expectation) {
			t.Fatalf("want %s in %s", expectation, text.JSON(j.Value))
		}
	}
	return j
}

func (j JSON) meets(expectation string) bool {
	path, value, hasValue := strings.Cut(expectation, "=")
	if hasValue {
		_, found := j.lookup(path)
		return found && j.Text(path) == value
	}
	path, wantAbsent := strings.CutPrefix(path, "!")
	if !wantAbsent {
		return false
	}
	parent := path[:max(0, strings.LastIndex(path, "."))]
	_, parentFound := j.lookup(parent)
	_, found := j.lookup(path)
	return parentFound && !found
}
