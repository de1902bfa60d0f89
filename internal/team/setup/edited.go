package setup

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/skills"
)

// A file of parley's own counts as edited unless parley is known to have written its text. An
// edited skill stays as it is. Any other file has to match the binary, so it is copied first.

// firstReleaseSkills are the fingerprints of the first release's skills, for where no receipt lists them.
var firstReleaseSkills = []string{
	"190a916b71bfb445f567c3d0681dbc21", // parley-commit
	"15116f9240221d4ada76f7264ec15d36", // parley-dispatch
	"3a69e394e70c83f60bd9bee1b19abaa4", // parley-inbox
	"02ee54c727fdba597f3f321b5e77b9b6", // parley-mail
	"6daf545c80552d8569c5e4303a8c5314", // parley-relay
	"ea05ab227f66f8bae32f77fd1fd84276", // parley-spar
}

// versionLine matches the line of a skill that differs from one build to the next.
var versionLine = text.Pattern(`(?m)^  version: "[^"\n]*"\n`)

// fingerprint identifies a text, whatever version it is marked with, and however an editor ends its lines.
func fingerprint(content string) string {
	unmarked := versionLine().ReplaceAllString(text.Lines(content), "")
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.TrimRight(unmarked, "\n"))))
}

// isEdited reports whether a file holds a text that is not among the expected ones, and that parley
// has not written elsewhere either. Installations may share a file through a link.
func (f *file) isEdited(expected []harness.File) bool {
	if f.before == nil {
		return false
	}
	content := string(f.before)
	if len(content) == 0 { // It may be a link to /dev/null.
		return true
	}
	if slices.ContainsFunc(expected, func(known harness.File) bool { return known.Content == content }) {
		return false
	}
	found := fingerprint(content)
	matches := func(known harness.File) bool { return fingerprint(known.Content) == found }
	isKnown := slices.Contains(firstReleaseSkills, found) || slices.ContainsFunc(slices.Concat(expected, knownFiles()), matches)
	return !isKnown
}

// knownFiles are this release's skills, and the files of every receipt.
func knownFiles() []harness.File {
	var known []harness.File
	for _, skill := range skills.All("") {
		known = append(known, harness.File{Content: skill.Text})
	}
	for _, h := range harness.Builtin() {
		all, _ := readInstallations(h) // Without a receipt, more files count as edited.
		for _, in := range all {
			known = append(known, in.receipt.Files...)
		}
	}
	return known
}

// protectEdits follows the staging of parley's own files, and sees that no edit to one is lost.
func (m *migration) protectEdits() error {
	planned := m.next.Files
	own := slices.Concat(planned, m.old.Files)
	for _, listed := range own {
		f, err := m.changes.open(listed.Path)
		if err != nil {
			return err
		}
		if f.action() == unchanged || !f.isEdited(own) {
			continue
		}
		if !isSkill(listed) {
			if err := m.changes.saveCopy(f); err != nil {
				return err
			}
			continue
		}
		f.after = f.before
		f.note = keptSkillNote(listed.Path, planned)
		// The user may undo the edit, so the receipt still says what parley wrote.
		for _, old := range m.old.Files {
			if old.Path == listed.Path && old.Content != "" {
				m.next.addFile(old)
			}
		}
	}
	return nil
}

func keptSkillNote(path string, planned []harness.File) string {
	if hasPath(planned, path) {
		return path + " is not updated, in case you have edited it; for the new one, delete it and run parley init again"
	}
	note := "delete " + filepath.Dir(path) + ", which is kept in case you have edited it"
	isReplaced := len(planned) > 0 && filepath.Base(filepath.Dir(path)) == retiredSkill
	if isReplaced {
		note += ": " + replacementSkill + " replaces it"
	}
	return note
}

func copyDir() string { return filepath.Join(config.DataDir(), "edited") }

// saveCopy stages a copy of a file as it was found. The name depends on the text, so that
// a repeated run makes no second copy, and a later one replaces none.
func (c *changeSet) saveCopy(f *file) error {
	name := fmt.Sprintf("%.6x-%s", sha256.Sum256(f.before), filepath.Base(f.path))
	saved, err := c.open(filepath.Join(copyDir(), name))
	if err != nil {
		return err
	}
	saved.after = f.before
	f.note = "any edits of yours to " + f.path + " no longer apply; the old file is kept as " + saved.path
	return nil
}

// notes tell the user what becomes of each edited file.
func (c *changeSet) notes() []string {
	var notes []string
	for _, f := range c.files {
		if f.note != "" {
			notes = append(notes, f.note)
		}
	}
	return notes
}
