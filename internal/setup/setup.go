// Package setup installs parley's hooks and skills into the harnesses, takes them
// out again, and checks them. In a file that it shares it touches only its own
// entries, and if any file cannot be read it writes none.
package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/skills"
)

// Options say what to set up.
type Options struct {
	Harnesses []string // if none, those that are found
	Hub       string   // its location
	Version   string   // of this binary
	MCP       bool     // once installed, it stays until Remove
	Remove    bool
	DryRun    bool
}

// Report is what was done, or would be.
type Report struct {
	Harnesses []string `json:"harnesses"`
	Changes   []Change `json:"changes"`
	// Steps are left to the person.
	Steps []string `json:"steps"`
	Owner string   `json:"owner,omitempty"`
	// Remains is what a removal leaves.
	Remains []string `json:"remains,omitempty"`
}

// Run brings the harnesses' files to what the options ask for.
func Run(o Options) (Report, error) {
	report := Report{Harnesses: []string{}, Changes: []Change{}, Steps: []string{}}
	harnesses, err := o.harnesses()
	program, lost := Program()
	if err := cmp.Or(err, lost); err != nil {
		return report, err
	}
	var e edits
	var dirs []string
	for _, h := range harnesses {
		old, want, err := o.plan(&e, h, program)
		if err != nil {
			return report, err
		}
		now, err := e.move(old, want)
		if err != nil {
			return report, err
		}
		content := []byte(text.JSON(now))
		if dirs = append(dirs, old.Dirs...); o.Remove {
			content = nil
		}
		if err := e.set(receiptFile(h), content); err != nil {
			return report, err
		}
		report.Harnesses = append(report.Harnesses, h.Name)
		for _, step := range want.Steps {
			report.Steps = append(report.Steps, h.Title+": "+step)
		}
	}
	if !o.Remove && !isOnPath() {
		report.Steps = append(report.Steps, "put "+filepath.Dir(program)+" first on your PATH: agents call parley by name")
	}
	// The receipts go last, so that a run that is cut short can be run again.
	isReceipt := func(f *file) bool { return strings.HasPrefix(f.path, config.DataDir()) }
	e.files = append(slices.DeleteFunc(slices.Clone(e.files), isReceipt), slices.DeleteFunc(e.files, func(f *file) bool { return !isReceipt(f) })...)
	for _, f := range e.files {
		if f.action() == "" {
			continue
		}
		if !o.DryRun {
			if err := f.write(); err != nil {
				return report, fault.New(fault.Failed, "cannot write %s: %w", f.path, err).WithHint("mend that, and run this again to finish")
			}
		}
		if !isReceipt(f) {
			report.Changes = append(report.Changes, Change{f.action(), f.path})
		}
	}
	slices.Sort(dirs)
	for _, dir := range slices.Backward(dirs) {
		if o.Remove && !o.DryRun {
			_ = os.Remove(dir) // if it is empty
		}
	}
	return report, nil
}

func receiptFile(h harness.Harness) string {
	return filepath.Join(config.DataDir(), "installed", h.Name+".json")
}

// plan gives what is installed for a harness, and what is to be.
func (o Options) plan(e *edits, h harness.Harness, program string) (old receipt, want harness.Plan, err error) {
	f, err := e.open(receiptFile(h))
	if err != nil {
		return old, want, err
	}
	if f.was != nil {
		if err := json.Unmarshal(f.was, &old); err != nil {
			return old, want, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	site := harness.Site{Program: program, MCP: o.MCP || old.MCP}
	if !hub.IsURL(o.Hub) {
		site.HubDir = o.Hub
	}
	want = h.Setup(site)
	want.MCP = site.MCP
	for _, skill := range skills.All(o.Version) {
		want.Files = append(want.Files, harness.File{Path: filepath.Join(want.Skills, skill.Name, "SKILL.md"), Content: skill.Text})
	}
	if !o.Remove {
		return old, want, nil
	}
	if f.was == nil { // The settings came from another machine.
		old.Plan = want
		old.Entries = slices.DeleteFunc(old.Entries, func(e harness.Entry) bool { return !namesParley(e) })
	}
	return old, harness.Plan{}, nil
}

func (o Options) harnesses() (found []harness.Harness, err error) {
	for _, name := range o.Harnesses {
		h, err := harness.Find(config.Config{}, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(other harness.Harness) bool { return other.Name == h.Name }) {
			found = append(found, h)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	return slices.DeleteFunc(harness.Builtin(), func(h harness.Harness) bool {
		_, absent := h.Locate(h.Program)
		_, never := os.Stat(receiptFile(h))
		return absent != nil && never != nil
	}), nil
}

// Program is the path by which hooks call this binary. The one on the PATH is
// preferred: a package manager's link outlasts an upgrade, and its target does not.
func Program() (string, error) {
	if isOnPath() {
		return exec.LookPath("parley")
	}
	return os.Executable()
}

func isOnPath() bool {
	self, _ := os.Executable()
	path, _ := exec.LookPath("parley")
	running, _ := os.Stat(self)
	found, _ := os.Stat(path)
	return os.SameFile(running, found)
}
