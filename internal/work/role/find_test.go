package role

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSkillsAreFoundAtAnyDepth(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{"a/b/c/d/e/deep", "app/.claude/skills/hidden", "node_modules/p/foreign", ".git/x/stray"} {
		write(t, filepath.Join(dir, folder, "SKILL.md"), "---\n---\n")
	}
	if err := os.Symlink(dir, filepath.Join(dir, "a/b/loop")); err != nil {
		t.Fatal(err)
	}
	skills, unreadable, err := Skills("", dir)
	var names []string
	for _, skill := range skills {
		names = append(names, skill.Name)
	}
	if !slices.Equal(names, []string{"deep", "hidden"}) || unreadable != nil || err != nil {
		t.Fatalf("found %v; unreadable %v; error %v", names, unreadable, err)
	}
}

func TestRolesAreFoundAtAnyDepthAndTheNearerCounts(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a/b/c/d/e/deep.md", "---\n---\ndeep")
	write(t, dir+"/a/b/twin.md", "---\n---\nfar")
	write(t, dir+"/z/twin.md", "---\n---\nnear")
	for name, want := range map[string]string{"deep": "deep", "twin": "near"} {
		r, err := Resolve("", dir, name)
		if err != nil || r.Instructions != want {
			t.Errorf("%s: want %q, got %q, %v", name, want, r.Instructions, err)
		}
	}
}

func TestASearchThatFindsNothingNamesWhatItSkipped(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/.curated/a/SKILL.md", "---\n---\n")
	_, unreadable, err := Skills("", dir)
	if err != nil || !slices.Equal(unreadable, []Unreadable{{Path: dir + "/.curated", Err: errSkipped}}) {
		t.Fatalf("unreadable %v; error %v", unreadable, err)
	}
	skills, _, err := Skills("", dir+"/.curated")
	if err != nil || len(skills) != 1 {
		t.Fatalf("found %v; error %v", skills, err)
	}
}
