package masked

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

// folder runs a script in a new directory called app, whose parent is called build and is HOME.
func folder(t *testing.T, script string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	rig.Must(t, err)
	dir := filepath.Join(parent, "build", "app")
	rig.Must(t, os.MkdirAll(dir, 0o700))
	t.Setenv("HOME", filepath.Dir(dir))
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func wantCopy(t *testing.T, options Options, want map[string]string) *Copy {
	t.Helper()
	c, err := New(t.Context(), options)
	rig.Must(t, err)
	t.Cleanup(c.Remove)
	got := map[string]string{}
	rig.Must(t, fs.WalkDir(os.DirFS(c.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(c.Root, path))
		got[path] = strings.TrimSpace(string(content))
		return err
	}))
	if !maps.Equal(got, want) {
		t.Fatalf("the copy has %q, want %q", got, want)
	}
	return c
}

func TestACopyHasOnlyWhatMayBeSeen(t *testing.T) {
	dir := folder(t, `git init -q; echo ignored > .gitignore; echo 'vault filter=git-crypt' > .gitattributes
		echo x | tee ignored vault .env hub.db plain ../outside
		ln -s plain in; ln -s ../outside out; ln -s .env to-secret
		printf 'k = AKIA%016d\nend' 1 > code; printf 'A\0K\0I\0A\0%016d' 1 > wide
		git add .; git write-tree > ../tree`)
	tree, err := os.ReadFile(dir + "/../tree")
	rig.Must(t, err)
	for _, tree := range []string{"", strings.TrimSpace(string(tree))} {
		c := wantCopy(t, Options{Dir: dir, Tree: tree}, map[string]string{
			".gitignore": "ignored", ".gitattributes": "vault filter=git-crypt", "plain": "x", "in": "x", "code": "k = [masked]\nend",
		})
		rig.Contains(t, strings.Join(Describe(c.Omitted, 10), ","), "vault (encrypted)", "wide (binary, and holds a key)", "out (a link")
	}
}

func TestOutsideACheckout(t *testing.T) {
	dir := folder(t, `echo ignored > .gitignore; echo x | tee ignored .history plain ../diary`)
	wantCopy(t, Options{Dir: dir, AnyFolder: true}, map[string]string{"plain": "x"})
	wantCopy(t, Options{Dir: dir}, nil)
	wantCopy(t, Options{Dir: filepath.Dir(dir), AnyFolder: true}, nil)
}

func TestHiddenFilesDoNotCountTowardsAFoldersLimit(t *testing.T) {
	dir := folder(t, `echo x > plain; mkdir .cache; cd .cache; seq 10001 | xargs touch`)
	wantCopy(t, Options{Dir: dir, AnyFolder: true}, map[string]string{"plain": "x"})
}

func TestARepositoryOfDotfilesGivesOnlyWhatItTracks(t *testing.T) {
	dir := folder(t, `cd ..; git init -q; echo x | tee diary app/tracked; git add app`)
	wantCopy(t, Options{Dir: dir}, map[string]string{"app/tracked": "x"})
}

func TestAReadersDenialsHoldByRealPath(t *testing.T) {
	claude, err := harness.Find(config.Config{}, "claude")
	rig.Must(t, err)
	denying := func(rules string) Options {
		dir := folder(t, `git init -q; mkdir build etc ../.claude; echo x | tee a b c.pay d build/e etc/f
			printf '{"permissions":{"deny":[%s]}}' "`+strings.ReplaceAll(rules, `"`, `\"`)+`" > ../.claude/settings.json`)
		return Options{Dir: dir, Readers: []harness.Harness{claude}}
	}
	const rules = `"Read(/$PWD/a)","Read(~/app/b)","Read(**/*.{pay,tax})","Read(./build/**)","Read(//etc/**)"`
	wantCopy(t, denying(rules), map[string]string{"d": "x", "etc/f": "x"})
	if _, err := New(t.Context(), denying(`"Read(~/**)"`)); !fault.Is(err, fault.Refused) {
		t.Errorf("with every file denied, got %v", err)
	}
}

func TestAbsolutePathsLeadIntoTheCopy(t *testing.T) {
	dir := folder(t, `git init -q; mkdir pkg; echo x | tee pkg/a .env ../plan; ln -s app ../alias`)
	home := filepath.Dir(dir)
	c := wantCopy(t, Options{Dir: home + "/alias/pkg"}, map[string]string{"pkg/a": "x"})
	expand := strings.NewReplacer("HOME", home, "COPY", c.Root).Replace
	got := c.Redirect(expand("See HOME/app/pkg/a, HOME/alias/pkg/a, ~/app/pkg, HOME/app2 and HOME/app."))
	if got != expand("See COPY/pkg/a, COPY/pkg/a, COPY/pkg, HOME/app2 and COPY.") {
		t.Error(got)
	}
	got = strings.Join(c.Unreachable(expand("See HOME/app/pkg/a, HOME/app/.env, /v1/users and ~/plan.")), " ")
	if got != expand("HOME/app/.env ~/plan") {
		t.Error(got)
	}
}

func TestAWorktreeGivesNothingThatTheCallerIgnores(t *testing.T) {
	dir := folder(t, `git init -q; echo local > .gitignore; mkdir local; echo x > local/a
		git init -q ../older; cp -R local ../older; echo x > ../older/plain`)
	wantCopy(t, Options{Dir: dir, Worktree: dir + "/../older"}, map[string]string{"plain": "x"})
}

func TestACopyInsideACheckoutIsNoPartOfIt(t *testing.T) {
	dir := folder(t, `git init -q; echo tmp > .gitignore; mkdir tmp`)
	t.Setenv("TMPDIR", dir+"/tmp")
	c, err := New(t.Context(), Options{Dir: dir})
	rig.Must(t, err)
	defer c.Remove()
	if workspace := config.Workspace(c.Root); workspace != c.Root {
		t.Errorf("a harness would take %s for its project", workspace)
	}
}

func TestChangesThatGitIsToldToIgnoreStayOut(t *testing.T) {
	dir := folder(t, `git init -q; echo x | tee plain skipped assumed sparse; git add .
		git update-index --skip-worktree skipped sparse; git update-index --assume-unchanged assumed
		rm sparse; echo password | tee skipped assumed`)
	c := wantCopy(t, Options{Dir: dir}, map[string]string{"plain": "x"})
	if want := []Omission{{"assumed", unwatched}, {"skipped", unwatched}}; !slices.Equal(c.Omitted, want) {
		t.Error(c.Omitted)
	}
}

func TestOnlyWhatWasWrittenCanBeReadBack(t *testing.T) {
	dir := folder(t, `git init -q; mkdir sub; echo kept >sub/kept; echo one >edited; echo two >piped; ln -s sub alias; ln -s sub/kept link`)
	c, err := New(t.Context(), Options{Dir: dir})
	rig.Must(t, err)
	t.Cleanup(c.Remove)
	clone, err := c.Clone()
	rig.Must(t, err)
	forge := exec.CommandContext(t.Context(), "sh", "-ec", `echo own >edited; echo x >added; rm piped; mkfifo piped; ln -sf added link`)
	forge.Dir = c.Root
	rig.Must(t, forge.Run())
	for path, want := range map[string]error{
		"sub/kept": nil, "./alias/kept": nil, "link": nil,
		"edited": ErrChanged, "piped": ErrChanged, "added": fs.ErrNotExist, "../tree/sub/kept": errOutside,
	} {
		content, err := c.ReadFile(path)
		if !errors.Is(err, want) || (err == nil && content != "kept\n") {
			t.Errorf("%s: got %q, %v; want %v", path, content, err, want)
		}
	}
	if content, err := clone.ReadFile("edited"); content != "one\n" {
		t.Errorf("the clone has %q, %v", content, err)
	}
	c.Remove()
	if _, err := os.Stat(clone.Root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the clone outlasts its copy: %v", err)
	}
}
