package setup

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
)

// install stages the changes that bring an installation to a plan.
func (c *changeSet) install(in installation, plan harness.Plan) error {
	old := in.receipt.clone()
	old.addRetiredSkill(plan)
	if !in.hasReceipt { // The settings may have come from another machine.
		old.Entries = plan.Outdated
	}
	old.Entries = withPlaceholders(old.Entries, plan.Entries)
	next, err := c.migrate(old, plan)
	if err != nil {
		return err
	}
	return c.stageReceipt(in.receiptFile, old, next)
}

// stageReceipt stages the change from one receipt to the next. Until every file is written
// the files may hold parts of either, so the intent, which is what the receipt says meanwhile,
// lists both.
func (c *changeSet) stageReceipt(path string, old, next receipt) error {
	f, err := c.open(path)
	if err != nil {
		return err
	}
	both := next.union(old)
	f.intent = both.encode()
	f.after = next.encode()
	return nil
}

// migration is the staging of one installation's move from its old receipt to a plan.
type migration struct {
	changes *changeSet
	old     receipt
	next    receipt
	stale   []harness.Entry // in the old receipt, but not in the plan
}

// migrate stages the move from what is installed to a plan, which may be empty, and
// returns the new receipt.
func (c *changeSet) migrate(old receipt, plan harness.Plan) (receipt, error) {
	m := migration{changes: c, old: old, next: old.clone()}
	m.next.Plan = harness.Plan{Files: slices.Clone(plan.Files), MCP: plan.MCP}
	for _, entry := range old.Entries {
		if !hasEntry(plan.Entries, entry) {
			m.stale = append(m.stale, entry)
		}
	}

	if err := m.replaceOwnFiles(); err != nil {
		return receipt{}, err
	}
	if err := m.protectEdits(); err != nil {
		return receipt{}, err
	}
	for _, entry := range plan.Entries {
		if err := m.putEntry(entry); err != nil {
			return receipt{}, err
		}
	}
	for _, entry := range slices.Backward(m.stale) {
		if err := m.removeEntry(entry); err != nil {
			return receipt{}, err
		}
	}
	if len(m.stale) > 0 {
		if err := m.removeEmptyContainers(); err != nil {
			return receipt{}, err
		}
	}
	return m.next, nil
}

// replaceOwnFiles stages the files that are parley's alone.
func (m *migration) replaceOwnFiles() error {
	for _, old := range m.old.Files {
		f, err := m.changes.open(old.Path)
		if err != nil {
			return err
		}
		f.after = nil
		if m.leavesOwnDir(old) {
			m.changes.emptiedDirs = append(m.changes.emptiedDirs, filepath.Dir(old.Path))
		}
	}
	for _, planned := range m.next.Files {
		f, err := m.changes.open(planned.Path)
		if err != nil {
			return err
		}
		f.after = []byte(planned.Content)
		m.next.addMissingDirs(f)
	}
	return nil
}

// leavesOwnDir reports whether a file, such as a skill that has been renamed, is to go from a directory that parley created.
func (m *migration) leavesOwnDir(old harness.File) bool {
	return !hasPath(m.next.Files, old.Path) && slices.Contains(m.old.Dirs, filepath.Dir(old.Path))
}

// putEntry stages one planned entry. An entry that changes keeps its position.
func (m *migration) putEntry(entry harness.Entry) error {
	settings, err := m.changes.openSettings(entry.Path)
	if err != nil {
		return err
	}
	predecessor, hasPredecessor := m.predecessor(settings, entry)
	keyIsTaken := entry.Member && settings.exists(entry.At) && !hasPredecessor
	if settings.has(entry) || keyIsTaken {
		// What is already there stays, and is the user's unless it is known to be parley's.
		if isUnmistakable(entry) || hasEntry(m.old.Entries, entry) {
			m.next.Entries = append(m.next.Entries, entry)
		}
		return nil
	}

	m.next.Entries = append(m.next.Entries, entry)
	if hasPredecessor {
		return settings.edit(func() error { return settings.replace(predecessor, entry) })
	}
	m.next.addMissingContainers(settings, entry)
	return settings.edit(func() error { return settings.add(entry) })
}

// predecessor finds what holds an entry's position: a stale entry, or else a placeholder.
func (m *migration) predecessor(settings settingsFile, entry harness.Entry) (harness.Entry, bool) {
	for _, stale := range m.stale {
		if samePlace(stale, entry) && settings.has(stale) {
			return stale, true
		}
	}
	if entry.Placeholder != nil && settings.has(placeholderOf(entry)) {
		return placeholderOf(entry), true
	}
	return harness.Entry{}, false
}

func (m *migration) removeEntry(entry harness.Entry) error {
	settings, err := m.changes.openSettings(entry.Path)
	if err != nil {
		return err
	}
	if !settings.has(entry) {
		return nil
	}
	if entry.Placeholder != nil && settings.isFollowed(entry) {
		return settings.edit(func() error { return settings.replace(entry, placeholderOf(entry)) })
	}
	return settings.edit(func() error { return settings.remove(entry) })
}

// removeEmptyContainers removes what was created only to hold entries that are now gone.
func (m *migration) removeEmptyContainers() error {
	innermostFirst := slices.Clone(m.next.Containers)
	slices.Reverse(innermostFirst)
	slices.SortStableFunc(innermostFirst, func(a, b container) int { return cmp.Compare(len(b.At), len(a.At)) })
	for _, created := range innermostFirst {
		settings, err := m.changes.openSettings(created.Path)
		if err != nil {
			return err
		}
		if removeContainer(settings, created) {
			m.next.Containers = slices.DeleteFunc(m.next.Containers, created.isSame)
		}
	}
	return nil
}

// removeContainer removes a container if it is empty, and reports whether it is gone.
func removeContainer(settings settingsFile, created container) bool {
	isWholeFile := len(created.At) == 0
	if settings.file.after == nil {
		return true
	}
	if !isWholeFile && !settings.exists(created.At) {
		return true
	}
	if !settings.removeIfEmpty(created.At) {
		return false
	}
	switch {
	case !isWholeFile:
		settings.save()
	case created.Blank != nil:
		settings.file.after = []byte(*created.Blank)
	default:
		settings.file.after = nil
	}
	return true
}
