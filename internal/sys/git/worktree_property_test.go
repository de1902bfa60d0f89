package git

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// deeds are scripts that each put the text $M somewhere in a worktree, and may use $M as a name.
// Each has the tracked file $F to itself. $SECRET is $M in a file that git ignores.
var deeds = map[string]string{
	"edit":             `echo $M >$F`,
	"new file":         `mkdir -p "d/$M x"; echo $M >"d/$M x/:f*"`,
	"symlink":          `ln -s $M link$F`,
	"file to dir":      `rm $F; mkdir $F; echo $M >$F/f`,
	"read-only":        `mkdir r$F; echo $M >r$F/f; chmod 500 r$F`,
	"ignored":          `echo $SECRET >$F.local`,
	"ignored, staged":  `echo $SECRET >$F.local; git add -f $F.local`,
	"no more ignored":  `echo $SECRET >$F.local; : >.gitignore`,
	"included":         `echo $SECRET >>.env`,
	"assume unchanged": `git update-index --assume-unchanged $F; echo $M >$F`,
	"skip worktree":    `git update-index --skip-worktree $F; echo $M >$F`,
	"same size, time":  `touch -t 202001010000 $F; git add $F; echo $M >$F; touch -t 202001010000 $F`,
	"filtered out":     `echo output $M >>b`,
	"staged only":      `echo $M >$F; git add $F; git show HEAD:$F >$F`,
	"commit":           `echo $M >$F; git commit -qm c $F`,
	"detached commit":  `git checkout -q --detach; echo $M >$F; git commit -qm c $F`,
	"undone commit":    `echo $M >$F; git commit -qm c $F; git reset -q --soft HEAD~; git checkout -q HEAD $F`,
	"private ref":      `git update-ref refs/worktree/$F $(git commit-tree -m $M HEAD^{tree})`,
	"autostash":        `git commit-tree -m $M HEAD^{tree} >$(git rev-parse --git-dir)/rebase-apply-$F/autostash`,
	"in a dependency":  `mkdir -p node_modules/p; touch -t 202001010000 node_modules/.package-lock.json; echo $M >node_modules/p/$F`,
	"in a build":       `mkdir -p build; echo $M >build/$F`,
	"repository":       `git init -q i$F; git -C i$F commit -q --allow-empty -m $M`,
	"hidden clone":     `git init -q node_modules/$F; echo $M >node_modules/$F/f`,
	"worktree":         `git worktree add -q --detach __pycache__/$F; echo $M >__pycache__/$F/a`,
	"submodule":        `git -c protocol.file.allow=always submodule update -q --init; git -C lib commit -q --allow-empty -m $M`,
	"removed submodule": `git -c protocol.file.allow=always submodule update -q --init; git -C lib commit -q --allow-empty -m $M
		git submodule deinit -q -f lib`,
}

const (
	maxDeeds    = 8
	deedsLayout = `git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib
		git config core.trustctime false; git config core.checkStat minimal; ` + lossyFilter + `
		printf '%s\n' .env '*.local' node_modules build __pycache__ >.gitignore; echo .env | tee .env >.worktreeinclude
		for n in 0 1 2 3 4 5 6 7; do echo original >f$n; done` + commitAll
)

func TestRemovalLosesNothing(t *testing.T) {
	names := slices.Sorted(maps.Keys(deeds))
	for i, group := range slices.Collect(slices.Chunk(names, maxDeeds)) {
		t.Run(fmt.Sprint("plain ", i), func(t *testing.T) { checkRemoval(t, group, "remove") })
		t.Run(fmt.Sprint("forced ", i), func(t *testing.T) { checkRemoval(t, group, "force") })
	}
	seeds := 6
	if os.Getenv("PARLEY_REPEATS") == "full" {
		seeds = 100
	}
	for seed := range seeds {
		chosen := rapid.SliceOfN(rapid.SampledFrom(names), 1, maxDeeds).Example(seed)
		how := rapid.SampledFrom([]string{"close", "force", "remove"}).Example(seed)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkRemoval(t, chosen, how) })
	}
}

// checkRemoval does the deeds, and then goes about it as a close, a forced close or a bare Remove.
func checkRemoval(t *testing.T, chosen []string, how string) {
	t.Logf("%s after %q", how, chosen)
	r := newRepo(t)
	shell(t, r.Root, deedsLayout)
	w := add(t, r)
	defer makeDirsWritable(r.Root)
	marker := func(i int) string { return fmt.Sprintf("unique-%d", i) }
	for i, name := range chosen {
		shell(t, w.Path, fmt.Sprintf("M=%s F=f%d SECRET=secret-%[1]s; mkdir $(git rev-parse --git-dir)/rebase-apply-$F; %[3]s",
			marker(i), i, deeds[name]))
	}
	work, err := w.Unsaved(t.Context())
	must(t, err)
	if how == "force" && len(work) > 0 {
		_, err := w.Rescue(t.Context())
		must(t, err)
	}
	if how != "close" || len(work) == 0 {
		_, err := w.Remove(t.Context())
		must(t, err)
	}
	if saved := shell(t, r.Root, "git log -p --glob=refs/parley --branches"); strings.Contains(saved, "secret-") {
		t.Errorf("a ref has an ignored file:\n%s", saved)
	}
	if w.Exists() { // It was refused, and git would forget what only its reflog has.
		_, err := w.Remove(t.Context())
		must(t, err)
	}
	found := everyByte(t, r, r.Root)
	for i, name := range chosen {
		if !bytes.Contains(found, []byte(marker(i))) {
			t.Errorf("%s was lost", name)
		}
	}
}
