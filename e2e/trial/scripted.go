package main

import (
	"regexp"
	"strings"

	"github.com/parley/parley/internal/rig"
)

// filterName finds the first filter that a brief names, after the task's title if it has one.
var filterName = regexp.MustCompile(`(?is)(?:.*Your task is.*?)?(upper|lower)`)

// writeFilter is a scripted worker, which writes the filter that its brief names.
func writeFilter(request rig.Request) rig.Step {
	const finished = "[the filter is written]"
	name := filterName.FindStringSubmatch(request.Readable)
	if name == nil || strings.Contains(request.Readable, finished) {
		return rig.Step{Say: "The filter is written."}
	}
	ranges := "a-z A-Z"
	if strings.EqualFold(name[1], "lower") {
		ranges = "A-Z a-z"
	}
	file := strings.ToLower(name[1]) + ".sh"
	command := `printf '#!/bin/sh\ntr ` + ranges + `\n' >` + file + "; chmod +x " + file + "; echo '" + finished + "'"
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
