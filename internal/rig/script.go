package rig

import (
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// RunScripts is testscript.Run, except that a script fails if any of its commands
// crashes, even one that was expected to fail or that ran in the background.
func RunScripts(t *testing.T, params testscript.Params) {
	testscript.RunT(scriptT{T: t}, params)
}

// scriptT checks a script's log, which holds the output of every command.
type scriptT struct{ *testing.T }

// Verbose keeps testscript from dropping the log of the parts that passed.
func (scriptT) Verbose() bool { return true }

func (t scriptT) Log(args ...any) {
	t.T.Log(args...)
	WantNoCrash(t.T, "a command of the script", fmt.Sprint(args...))
}

func (t scriptT) Run(name string, script func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { script(scriptT{T: t}) })
}
