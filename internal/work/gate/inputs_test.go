package gate

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"
)

// tree maps the paths of files to their content.
type tree map[string]string

func (content tree) write(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for path, text := range content {
		if err := writeFile(filepath.Join(root, path), text); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// install gives the user the commit's files with the edits, and dependencies in dir.
func install(t *testing.T, dir string, committed, edits, installed tree) installation {
	t.Helper()
	users := maps.Clone(committed)
	maps.Copy(users, edits)
	i := installation{inputs: inputs{root: committed.write(t), tree: users.write(t), paths: slices.Sorted(maps.Keys(users))}}
	i.provision = provision{from: installed.write(t), to: filepath.Join(i.root, dir)}
	return i
}

func TestWhichEditsKeepOutAPythonPackage(t *testing.T) {
	for name, c := range map[string]struct {
		committed, edits tree
		isLeftOut        bool
	}{
		"added":             {tree{}, tree{"requirements.txt": "flask"}, true},
		"added in a folder": {tree{}, tree{"requirements/base.txt": "flask"}, true},
		"a longer pin":      {tree{"requirements.txt": "flask==2.3"}, tree{"requirements.txt": "flask==2.31.0"}, true},
		"a shorter pin":     {tree{"requirements.txt": "flask==2.31"}, tree{"requirements.txt": "flask"}, false},
		"a wildcard":        {tree{"requirements.txt": "flask==2.*"}, tree{"requirements.txt": "flask"}, false},
		"a lockfile":        {tree{"uv.lock": "[[package]]\nname = \"Flask\"\nversion = \"3.0\"\n"}, tree{}, true},
		"an old pin":        {tree{"requirements.txt": "flask==2.3"}, tree{}, false},
		"a comment":         {tree{}, tree{"pyproject.toml": "# Run it with flask\n"}, false},
		"named in a folder": {tree{"requirements/base.txt": "flask"}, tree{"pyproject.toml": `known-third-party = ["flask"]`}, false},
		"another's own pin": {
			tree{"a/requirements.txt": "flask==1.0", "b/requirements.txt": "flask==2.31.0"}, tree{"a/requirements.txt": "flask==1.1"}, false,
		},
		"another's, forgotten": {
			tree{"a/requirements.txt": "flask==1.0", "b/requirements.txt": "flask"}, tree{"a/requirements.txt": "flask==2.31.0"}, true,
		},
		"another's, unpinned": {
			tree{"a/requirements.txt": "flask==1.0", "b/requirements.txt": "flask"}, tree{"a/requirements.txt": "flask==1.1"}, false,
		},
	} {
		installed := tree{"lib/python3/site-packages/flask-2.31.0.dist-info/RECORD": "flask/app.py,,"}
		found := unsuited{}
		install(t, ".venv", c.committed, c.edits, installed).findDistributions(found)
		if isLeftOut := len(found) > 0; isLeftOut != c.isLeftOut {
			t.Errorf("%s: left out %v", name, found)
		}
	}
}

func TestAModuleAtTheCommitsVersionStays(t *testing.T) {
	committed := tree{manifestFile: `{"dependencies": {"pad": "^1.2.0"}}`}
	edits := tree{manifestFile: `{"dependencies": {"pad": "^2.0.0"}}`}
	for version, want := range map[string]int{"1.2.0": 0, "2.0.0": 1} {
		found := unsuited{}
		install(t, nodeModules, committed, edits, tree{"pad/package.json": `{"version": "` + version + `"}`}).findModules(found)
		if len(found) != want {
			t.Errorf("with %s installed, left out %v", version, found)
		}
	}
}

func TestWhatAPackageBundlesStays(t *testing.T) {
	committed := tree{"yarn.lock": "pad@^1:\n  version \"1.0.0\"\n"}
	for manifest, want := range map[string]int{
		`{"bundleDependencies": ["other"]}`: 0, `{"bundledDependencies": true}`: 0, `{"bundleDependencies": false}`: 1, `{}`: 1,
	} {
		installed := tree{"tool/package.json": manifest, "tool/node_modules/pad/package.json": `{"version": "2.0.0"}`}
		found := unsuited{}
		install(t, nodeModules, committed, nil, installed).findModules(found)
		if len(found) != want {
			t.Errorf("with %s, left out %v", manifest, found)
		}
	}
}

// lockfiles each have @s/b at 1.2.3.
var lockfiles = map[string]string{
	"package-lock.json":   `{"packages": {"": {"version": "9"}, "node_modules/a/node_modules/@s/b": {"version": "1.2.3"}}}`,
	"npm-shrinkwrap.json": `{"dependencies": {"a": {"dependencies": {"@s/b": {"version": "1.2.3"}}}}}`,
	"yarn.lock":           "\"alias@npm:@s/b@^1\", \"@s/b@^1.0.0\":\n  version \"1.2.3\"\n",
	"named/yarn.lock":     "\"alias@npm:@s/b@^1\", \"@s/b@^1.0.0\":\n  name alias\n  version \"1.2.3\"\n",
	"berry/yarn.lock":     "\"@s/b@npm:^1.0.0, @s/b@npm:^1.1.0\":\r\n  version: 1.2.3\r\n",
	"long/yarn.lock":      "? \"@s/b@npm:^1.0.0\"\n:\n  version: 1.2.3\n",
	"pnpm-lock.yaml":      "packages:\n\n  '@s/b@1.2.3(peer@2.0.0)':\n    resolution: {}\n",
	"old/pnpm-lock.yaml":  "packages:\r\n\r\n  /@s/b/1.2.3_peer@2.0.0:\r\n    resolution: {}\r\n",
	"bun.lock":            `    "@s/b": ["@s/b@1.2.3", "", {}, "sha512-"],`,
	"composer.lock":       `{"packages-dev": [{"name": "@s/b", "version": "1.2.3"}]}`,
	"uv.lock":             "[[package]]\r\nname = \"@s/b\"\r\nversion = \"1.2.3\"\r\n",
}

func TestLockfilesAreRead(t *testing.T) {
	for name, content := range lockfiles {
		locked := lockFormatOf(name).parse(content)
		if locked.exclude("@s/b", "1.2.3") || !locked.exclude("@s/b", "1.2.4") {
			t.Errorf("%s gave %v", name, locked)
		}
	}
}

// FuzzLockfiles gives each text to every reader. None may refuse a version that it has itself read.
func FuzzLockfiles(f *testing.F) {
	for _, content := range lockfiles {
		f.Add(content)
	}
	f.Add(`flask==2.* "pad": {"version": "==1.0+cpu"}`)
	f.Add("0.10.0")
	names := append(slices.Collect(maps.Keys(lockfiles)), "requirements.txt")
	f.Fuzz(func(t *testing.T, content string) {
		for _, file := range names {
			locked := lockFormatOf(file).parse(content)
			for name, versions := range locked {
				if locked.exclude(name, versions[0]) {
					t.Errorf("as %s, it excludes its own %s %s", file, name, versions[0])
				}
			}
		}
		if rangeExcludes("^"+content, content) {
			t.Errorf("^%s excludes itself", content)
		}
	})
}
