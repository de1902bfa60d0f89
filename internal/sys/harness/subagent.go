package harness

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A subagent's commands have the same environment as the main agent's, so parley takes them
// for the session's own. Only a hook can tell the two apart. This file reads the command
// that a subagent is about to run. It catches mistakes, and does not look inside a script or
// a quoted string.

// subagentDenial is what a subagent is told in place of its command's output.
const subagentDenial = "parley: a subagent shares its session's unit, so it may not take a handle, rename a unit or claim an owner. " +
	"You need no handle. Do your work without this command, and give your result as your final answer."

// changesIdentity reports whether a shell command takes a handle, renames a unit or changes
// the claim on an owner.
func changesIdentity(script string) bool {
	for _, words := range simpleCommands(withoutHereDocuments(script)) {
		args := unitArguments(words)
		asksForHelp := slices.Contains(args, "--help") || slices.Contains(args, "-h")
		if len(args) == 0 || asksForHelp {
			continue
		}
		subcommand := args[0]
		takesHandle := subcommand == "register" && len(flagValues(args, "--handle")) > 0 && !slices.Contains(args, "--standing")
		if takesHandle || subcommand == "rename" || subcommand == "claim" {
			return true
		}
	}
	return false
}

// unitArguments returns the words that follow "parley unit", or nil for any other command.
// It allows for a wrapper such as timeout, and leaves out parley's global flags.
func unitArguments(words []string) []string {
	program := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "parley" })
	if program < 0 {
		return nil
	}
	args := withoutLeadingFlags(words[program+1:])
	if len(args) == 0 || args[0] != "unit" {
		return nil
	}
	return withoutLeadingFlags(args[1:])
}

// withoutLeadingFlags skips parley's global flags, each of which takes a value.
func withoutLeadingFlags(args []string) []string {
	for len(args) > 1 && strings.HasPrefix(args[0], "--") {
		if strings.Contains(args[0], "=") {
			args = args[1:]
		} else {
			args = args[2:]
		}
	}
	return args
}

// simpleCommands splits a script into commands, and each command into words. A quoted string
// stays within one word.
func simpleCommands(script string) [][]string {
	const (
		separators   = ";&|()`\n"
		singleQuoted = `'[^']*'`
		doubleQuoted = `"(\\.|[^"\\])*"`
		unquoted     = `\\.|[^\s'"\\` + separators + `]`
	)
	tokens := regexp.MustCompile(`(?s)[` + separators + `]|(` + singleQuoted + `|` + doubleQuoted + `|` + unquoted + `)+`)
	var commands [][]string
	var words []string
	for _, token := range tokens.FindAllString(strings.ReplaceAll(script, "\\\n", ""), -1) {
		if strings.Contains(separators, token) {
			commands = append(commands, words)
			words = nil
			continue
		}
		words = append(words, strings.Trim(token, `'"`))
	}
	return append(commands, words)
}

// withoutHereDocuments drops the lines of a script that are a command's input.
func withoutHereDocuments(script string) string {
	opening := regexp.MustCompile(`(?:^|[^<])<<-?\s*['"]?([A-Za-z_]\w*)`)
	var kept strings.Builder
	var terminator string
	for line := range strings.Lines(script) {
		if terminator != "" {
			if strings.TrimSpace(line) == terminator {
				terminator = ""
			}
			continue
		}
		kept.WriteString(line)
		if match := opening.FindStringSubmatch(line); match != nil {
			terminator = match[1]
		}
	}
	return kept.String()
}
