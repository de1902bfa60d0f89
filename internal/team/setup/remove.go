package setup

import (
	"slices"

	"github.com/parley/parley/internal/sys/harness"
)

// stageRemove stages a removal, and returns notes on what stays installed.
func (o Options) stageRemove(changes *changeSet, harnesses []harness.Harness, program string) ([]string, error) {
	leaving, untouched, err := o.chooseForRemoval(harnesses)
	if err != nil {
		return nil, err
	}
	for i := range leaving {
		in := &leaving[i]
		in.receipt, err = changes.receiptForRemoval(*in, o.plan(*in, program))
		if err != nil {
			return nil, err
		}
	}
	notes, err := o.handOver(changes, leaving, program)
	if err != nil {
		return nil, err
	}
	for _, in := range leaving {
		if err := changes.uninstall(in); err != nil {
			return nil, err
		}
	}
	for _, in := range untouched {
		command := in.command("init", "--remove", "--harness", in.Name)
		notes = append(notes, in.Title+": it is still set up in "+in.receipt.Home+"; to remove that too: "+command)
	}
	return notes, nil
}

// chooseForRemoval divides the installations. All of them are removed, unless the
// environment names an account. Then only the named accounts are, and the current
// account of each harness that the options name.
func (o Options) chooseForRemoval(harnesses []harness.Harness) (leaving, untouched []installation, err error) {
	removesAll := !slices.ContainsFunc(harnesses, hasNamedAccount)
	for _, h := range harnesses {
		current, others, err := installations(h)
		if err != nil {
			return nil, nil, err
		}
		if removesAll {
			leaving = append(leaving, current)
			leaving = append(leaving, others...)
			continue
		}
		if hasNamedAccount(h) || len(o.Harnesses) > 0 {
			leaving = append(leaving, current)
		} else if current.hasReceipt {
			untouched = append(untouched, current)
		}
		untouched = append(untouched, others...)
	}
	return leaving, untouched, nil
}

func hasNamedAccount(h harness.Harness) bool { return len(h.CurrentAccount()) > 0 }

// receiptForRemoval says what to take out of an installation. With no receipt, as when the
// settings came from another machine, that is every planned entry which names parley.
func (c *changeSet) receiptForRemoval(in installation, plan harness.Plan) (receipt, error) {
	r := in.receipt.clone()
	if in.hasReceipt {
		r.addRetiredSkill(plan)
		r.Entries = withPlaceholders(r.Entries, plan.Entries)
		return r, nil
	}
	var entries []harness.Entry
	for _, entry := range slices.Concat(plan.Outdated, plan.Entries) {
		if namesParley(entry) {
			entries = append(entries, entry)
		}
	}
	installed, err := c.isInstalled(plan.Files, entries)
	if err != nil {
		return receipt{}, err
	}
	// An allow rule with no hook or skill beside it is the user's own. That is what a
	// removal finds when it is run again after its receipt was deleted.
	if installed {
		r.Files = slices.Clone(plan.Files)
		r.addRetiredSkill(plan)
		r.Entries = withPlaceholders(entries, plan.Entries)
	}
	return r, nil
}

// isInstalled reports whether anything is present that only parley would have written.
func (c *changeSet) isInstalled(files []harness.File, entries []harness.Entry) (bool, error) {
	for _, planned := range files {
		f, err := c.open(planned.Path)
		if err != nil {
			return false, err
		}
		outlastsRemoval := isSkill(planned) && f.isEdited(files)
		if f.before != nil && !outlastsRemoval {
			return true, nil
		}
	}
	for _, entry := range entries {
		settings, err := c.openSettings(entry.Path)
		if err != nil {
			return false, err
		}
		if isUnmistakable(entry) && settings.has(entry) {
			return true, nil
		}
	}
	return false, nil
}

// uninstall stages the removal of what an installation's receipt lists.
func (c *changeSet) uninstall(in installation) error {
	if _, err := c.migrate(in.receipt, harness.Plan{}); err != nil {
		return err
	}
	c.emptiedDirs = append(c.emptiedDirs, in.receipt.Dirs...)

	f, err := c.open(in.receiptFile)
	if err != nil {
		return err
	}
	f.after = nil
	// A receipt on disk already lists what is to be removed. A guessed one is written
	// first, because the removal destroys the evidence for the guess.
	if !in.hasReceipt && !in.receipt.isEmpty() {
		f.intent = in.receipt.encode()
	}
	return nil
}
