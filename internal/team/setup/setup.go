// Package setup installs parley's hooks and skills into the harnesses, removes them,
// and checks them. In a shared settings file it touches only its own entries, and if any
// file cannot be read it writes none.
//
// A run plans every change in memory (stage.go), and then applies the changes (apply.go).
// A receipt (receipt.go) records them beforehand, so a run may be killed at any point.
package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/skills"
)

// Options say what to set up.
type Options struct {
	Harnesses []string // by name; if empty, the harnesses that are found
	Hub       string   // the hub's location
	Version   string   // this binary's version
	MCP       bool     // register the MCP server, which then stays until Remove
	Remove    bool
	DryRun    bool
}

// Report is what a run did or, in a dry run, would do.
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
	return o.run(func(step) error { return nil })
}

func (o Options) run(before stepHook) (Report, error) {
	// The lock is a file too, so a run that must write nothing stops before taking it.
	report, preview, err := o.prepare()
	if err != nil {
		return Report{}, err
	}
	neverInstalled := preview.isEmpty() && !exists(receiptDir())
	if o.DryRun || neverInstalled {
		return report, nil
	}

	lock, err := takeLock(lockTimeout)
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()

	// Another run may have changed the files while this one waited for the lock.
	report, changes, err := o.prepare()
	if err != nil {
		return Report{}, err
	}
	if err := changes.apply(before); err != nil {
		return Report{}, err
	}
	return report, nil
}

// prepare plans a run, and writes nothing.
func (o Options) prepare() (Report, *changeSet, error) {
	harnesses, err := o.harnesses()
	if err != nil {
		return Report{}, nil, err
	}
	program, err := Program()
	if err != nil {
		return Report{}, nil, err
	}
	stage := o.stageInit
	if o.Remove {
		stage = o.stageRemove
	}
	changes := &changeSet{}
	steps, err := stage(changes, harnesses, program)
	if err != nil {
		return Report{}, nil, err
	}
	steps = append(steps, changes.notes()...)

	report := Report{Harnesses: []string{}, Changes: changes.list(), Steps: append([]string{}, steps...)}
	for _, h := range harnesses {
		report.Harnesses = append(report.Harnesses, h.Name)
	}
	return report, changes, nil
}

// stageInit stages the current account of each harness, and returns the steps that are
// left to the person.
func (o Options) stageInit(changes *changeSet, harnesses []harness.Harness, program string) ([]string, error) {
	var steps []string
	for _, h := range harnesses {
		current, _, err := installations(h)
		if err != nil {
			return nil, err
		}
		plan := o.plan(current, program)
		if err := changes.install(current, plan); err != nil {
			return nil, err
		}
		for _, step := range plan.Steps {
			steps = append(steps, h.Title+": "+step)
		}
	}
	if !isOnPath() {
		steps = append(steps, "put "+filepath.Dir(program)+" first on your PATH: agents call parley by name")
	}
	return steps, nil
}

// plan is everything that an installation should have.
func (o Options) plan(in installation, program string) harness.Plan {
	planOptions := harness.SetupOptions{Program: program, MCP: o.MCP || in.receipt.MCP, Account: in.receipt.Account}
	if !hub.IsURL(o.Hub) {
		planOptions.HubDir = o.Hub
	}
	plan := in.Setup(planOptions)
	plan.MCP = planOptions.MCP
	for _, skill := range skills.All(o.Version) {
		plan.Files = append(plan.Files, harness.File{Path: skillPath(plan, skill.Name), Content: skill.Text})
	}
	return plan
}

// harnesses returns the harnesses that the options name, or else those that are found.
func (o Options) harnesses() ([]harness.Harness, error) {
	if len(o.Harnesses) == 0 {
		return foundHarnesses(), nil
	}
	var named []harness.Harness
	for _, name := range o.Harnesses {
		h, err := harness.Find(config.Config{}, name)
		if err != nil {
			return nil, err
		}
		isRepeat := slices.ContainsFunc(named, func(other harness.Harness) bool { return other.Name == h.Name })
		if !isRepeat {
			named = append(named, h)
		}
	}
	return named, nil
}

// foundHarnesses returns the built-in harnesses that are on the PATH or have a receipt.
func foundHarnesses() []harness.Harness {
	var found []harness.Harness
	for _, h := range harness.Builtin() {
		_, locateErr := h.Locate(h.Program)
		receipts, _ := receiptFiles(h) // For a harness on the PATH, installations reports this error.
		if locateErr == nil || len(receipts) > 0 {
			found = append(found, h)
		}
	}
	return found
}

// Program is the path by which hooks call this binary. The path on the PATH is
// preferred: a package manager's link outlasts an upgrade, and the link's target does not.
func Program() (string, error) {
	if isOnPath() {
		return exec.LookPath("parley")
	}
	return os.Executable()
}

// isOnPath reports whether the name parley runs this binary.
func isOnPath() bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	path, err := exec.LookPath("parley")
	return err == nil && sameFile(self, path)
}
