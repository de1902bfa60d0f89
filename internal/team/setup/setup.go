// Package setup installs parley's hooks and skills into the harnesses, takes them
// out again, and checks them. In a file that it shares it touches only its own
// entries, and if any file cannot be read it writes none.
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
	if err != nil {
		return report, err
	}
	program, err := Program()
	if err != nil {
		return report, err
	}
	chosen, left, err := o.choose(harnesses)
	if err != nil {
		return report, err
	}
	for _, h := range harnesses {
		report.Harnesses = append(report.Harnesses, h.Name)
	}
	var e edits
	if o.Remove {
		report.Steps, err = o.handOver(&e, chosen, program)
		if err != nil {
			return report, err
		}
	}
	var dirs []string
	for _, in := range chosen {
		plan, err := o.stage(&e, in, program)
		if err != nil {
			return report, err
		}
		dirs = append(dirs, in.receipt.Dirs...)
		for _, step := range plan.Steps {
			report.Steps = append(report.Steps, in.Title+": "+step)
		}
	}
	for _, in := range left {
		remove := in.command("init", "--remove", "--harness", in.Name)
		report.Steps = append(report.Steps, in.Title+": it is still set up in "+in.receipt.Home+"; to remove that too: "+remove)
	}
	if !o.Remove && !isOnPath() {
		report.Steps = append(report.Steps, "put "+filepath.Dir(program)+" first on your PATH: agents call parley by name")
	}
	report.Changes = e.changes()
	if o.DryRun {
		return report, nil
	}
	if err := e.write(); err != nil {
		return report, err
	}
	if o.Remove {
		slices.Sort(dirs)
		for _, dir := range slices.Backward(dirs) {
			_ = os.Remove(dir) // if it is empty
		}
	}
	return report, nil
}

// choose gives the installations to change, and those that a removal leaves. A removal
// is of all of them, unless the environment names an account: then it is of the named
// accounts, and of the current one of each harness that the options name.
func (o Options) choose(harnesses []harness.Harness) (chosen, left []installation, err error) {
	namesAnAccount := slices.ContainsFunc(harnesses, hasNamedAccount)
	for _, h := range harnesses {
		current, others, err := installations(h)
		if err != nil {
			return nil, nil, err
		}
		switch {
		case !o.Remove:
			chosen = append(chosen, current)
		case !namesAnAccount:
			chosen = append(chosen, current)
			chosen = append(chosen, others...)
		case hasNamedAccount(h) || len(o.Harnesses) > 0:
			chosen = append(chosen, current)
			left = append(left, others...)
		case current.hasReceipt:
			left = append(left, current)
			left = append(left, others...)
		default:
			left = append(left, others...)
		}
	}
	return chosen, left, nil
}

func hasNamedAccount(h harness.Harness) bool { return len(h.CurrentAccount()) > 0 }

// installed is what an installation is taken to have put in the harness's files.
func (o Options) installed(in installation, want harness.Plan) receipt {
	old := in.receipt
	if !in.hasReceipt { // The settings may have come from another machine.
		old.Entries = want.Outdated
		if o.Remove {
			old.Files = want.Files
			old.Entries = slices.DeleteFunc(slices.Concat(want.Outdated, want.Entries), func(e harness.Entry) bool { return !namesParley(e) })
		}
	}
	old.Entries = withPlaceholders(old.Entries, want.Entries)
	return old
}

// stage adds one installation's changes to e, and gives the plan that they lead to.
func (o Options) stage(e *edits, in installation, program string) (harness.Plan, error) {
	want := o.plan(in, program)
	old := o.installed(in, want)
	if o.Remove {
		want = harness.Plan{}
	}
	now, err := e.move(old, want)
	if err != nil {
		return want, err
	}
	if o.Remove {
		return want, e.set(in.receiptFile, nil)
	}
	return want, e.setReceipt(in.receiptFile, old, now)
}

// plan is everything that an installation should have.
func (o Options) plan(in installation, program string) harness.Plan {
	site := harness.Site{Program: program, MCP: o.MCP || in.receipt.MCP, Account: in.receipt.Account}
	if !hub.IsURL(o.Hub) {
		site.HubDir = o.Hub
	}
	plan := in.Setup(site)
	plan.MCP = site.MCP
	for _, skill := range skills.All(o.Version) {
		plan.Files = append(plan.Files, harness.File{Path: filepath.Join(plan.Skills, skill.Name, "SKILL.md"), Content: skill.Text})
	}
	return plan
}

// withPlaceholders gives a receipt's entries the placeholders of the planned ones.
func withPlaceholders(entries, planned []harness.Entry) []harness.Entry {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if j := slices.IndexFunc(planned, func(p harness.Entry) bool { return samePlace(p, entry) }); j >= 0 {
			entries[i].Placeholder = planned[j].Placeholder
		}
	}
	return entries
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
		_, locateErr := h.Locate(h.Program)
		receipts, _ := receiptFiles(h) // If they cannot be read, a harness that is found says so.
		return locateErr != nil && len(receipts) == 0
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
	return sameFile(self, path)
}
