package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/fault"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loadBoth(t *testing.T, userFile, repositoryFile string) (user, merged Config, err error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	root := t.TempDir()
	if userFile != "" {
		writeFile(t, File(), userFile)
	}
	if repositoryFile != "" {
		writeFile(t, filepath.Join(root, ".parley/config.toml"), repositoryFile)
	}
	user, err = Load()
	if err != nil {
		return Config{}, Config{}, err
	}
	merged, err = user.InRepository(root)
	return user, merged, err
}

func TestAutonomy(t *testing.T) {
	for _, test := range []struct {
		name, user, repository string
		want                   int
	}{
		{"the default", "", "", 2},
		{"the user's, after a byte-order mark", "\ufeffautonomy = 3", "", 3},
		{"the repository's", "autonomy = 3", "autonomy = 0", 0},
		{"a repository that asks for more than the user", "autonomy = 0", "autonomy = 3", 0},
		{"a repository that asks for more than the default", "", "autonomy = 3", 2},
	} {
		_, merged, err := loadBoth(t, test.user, test.repository)
		if err != nil || merged.Autonomy != test.want {
			t.Errorf("%s: got %d, %v; want %d", test.name, merged.Autonomy, err, test.want)
		}
	}
}

func TestInvalidSettings(t *testing.T) {
	for _, test := range []struct{ user, repository, wantErr string }{
		{"\nhubb = 'x'", "", `config.toml:2: unknown key "hubb"`},
		{"hub = ", "", "config.toml:1:"},
		{"autonomy = 4", "", "autonomy is 4"},
		{"[land]\nchecks = ['true']", "", `unknown key "land"`},
		{"", "[land]\ncheck = ['true']", `unknown key "land.check"`},
		{"", "[land]\nchecks = [' ']", "has an empty command"},
		{"", "[land]\nprotect = ['[a']", "is not a pattern"},
		{"", "[land]\nprotect = ['*.{yml,yaml}']", "is not a pattern"},
		{"", "autonomy = -1", "autonomy is -1"},
		{"", "notify = ['program']", `unknown key "notify"`},
	} {
		_, _, err := loadBoth(t, test.user, test.repository)
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), test.wantErr) {
			t.Errorf("got %v, want %s", err, test.wantErr)
		}
	}
}

func TestARepositoryLeavesTheUsersSettingsAlone(t *testing.T) {
	user, merged, err := loadBoth(t, "spar.models.codex = 'mine'", "[spar]\npartners = ['other']\nmodels.codex = 'theirs'")
	if err != nil {
		t.Fatal(err)
	}
	if user.Spar.Models["codex"] != "mine" || user.Spar.Partners[0] != "codex" {
		t.Errorf("the user's settings became %+v", user.Spar)
	}
	if merged.Spar.Models["codex"] != "theirs" || merged.Spar.Partners[0] != "other" {
		t.Errorf("the merged settings are %+v", merged.Spar)
	}
}

func TestHubLocation(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("XDG_STATE_HOME", "relative/and/so/ignored")
	t.Chdir("/")
	const refused = ""
	for _, test := range []struct{ name, flag, env, setting, want string }{
		{"the default", "", "", "", "/home/u/.local/state/parley"},
		{"the setting", "", "", "~/hub", "/home/u/hub"},
		{"the variable over the setting", "", "/env", "/setting", "/env"},
		{"the flag over the variable", "/flag", "/env", "", "/flag"},
		{"a relative flag", "hub", "", "", "/hub"},
		{"a URL", "", "", "postgres://db/parley", "postgres://db/parley"},
		{"a relative setting", "", "", "hub", refused},
		{"a connection string", "host=db dbname=parley", "", "", refused},
	} {
		t.Setenv("PARLEY_HUB", test.env)
		got, err := Config{Hub: test.setting}.HubLocation(test.flag)
		if got != test.want || fault.Is(err, fault.Usage) != (test.want == refused) {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestWorkspaceIsTheNearestCheckout(t *testing.T) {
	root := t.TempDir()
	writeFile(t, filepath.Join(root, ".git/HEAD"), "")
	writeFile(t, filepath.Join(root, "worktree/.git"), "gitdir: ../.git")
	for dir, want := range map[string]string{".": ".", "a/b": ".", "worktree/a": "worktree"} {
		if got := Workspace(filepath.Join(root, dir)); got != filepath.Join(root, want) {
			t.Errorf("%s: got %s, want %s", dir, got, want)
		}
	}
}
