package main

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/text"
)

// filterName finds the first filter that a brief names, after the task's title if it has one.
var filterName = regexp.MustCompile(`(?is)(?:.*Your task is.*?)?(upper|lower)`)

// claudesDirectory finds the directory in Claude Code's prompt.
var claudesDirectory = regexp.MustCompile(`working directory: (\S+)`)

// writeFilter is a scripted worker, which writes the filter that its brief names.
func writeFilter(request rig.Request) rig.Step {
	const comment = "# A scripted worker wrote this."
	name := filterName.FindStringSubmatch(request.Readable)
	if name == nil || strings.Contains(request.All, comment) {
		return rig.Step{Say: "The filter is written."}
	}
	file := strings.ToLower(name[1]) + ".sh"
	ranges := "a-z A-Z"
	if file == "lower.sh" {
		ranges = "A-Z a-z"
	}
	script := "#!/bin/sh\n" + comment + "\ntr " + ranges + "\n"
	dir := claudesDirectory.FindStringSubmatch(request.All)
	if request.Harness == "claude" && dir != nil { // A command would need permission.
		return rig.Step{Tool: "Write", Input: map[string]any{"file_path": filepath.Join(dir[1], file), "content": script}}
	}
	command := "printf %s " + text.Shell(script) + " >" + file
	if strings.Contains(request.Readable, "parley report") {
		command += "; parley report --body 'It is written.'"
	}
	return rig.Step{Run: command}
}

// objectWrongly is a scripted partner or seat. Its quote is true, and its claim is false.
func objectWrongly(request rig.Request) rig.Step {
	const citations = `"citations":[{"path":"retry.go","lines":"7","quote":"if err = call(); err == nil {"}]`
	const finding = `{"claim":"The loop never ends if the call keeps failing.",` + citations + `}`
	const bound = `"citations":[{"path":"retry.go","lines":"6","quote":"for range maxAttempts {"}]`
	isStubborn := request.Harness == "codex"
	switch {
	case strings.Contains(request.Readable, `{"objections"`):
		return rig.Step{Say: `{"objections":[` + finding + `]}`}
	case strings.Contains(request.Readable, `{"votes"`) && isStubborn:
		return rig.Step{Say: `{"votes":[]}`}
	case strings.Contains(request.Readable, `{"votes"`):
		return rig.Step{Say: `{"votes":[{"finding":"f1","vote":"dispute","reason":"It stops after three tries.",` + bound + `}]}`}
	case isStubborn:
		return rig.Step{Say: `{"position":"It is not safe.","findings":[` + finding + `]}`}
	}
	return rig.Step{Say: `{"position":"It is safe.","findings":[]}`}
}
