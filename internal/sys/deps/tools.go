package deps

// tool describes one sort of directory. Each of names, evidence and beside that it has must
// match, by any one of its items.
type tool struct {
	kind     Kind
	names    []string // how the directory's path ends
	evidence []string // patterns for a file inside it
	beside   []string // patterns for a file next to it
	// generated are patterns for how the paths end that only the tool writes.
	generated []string
}

// generatedAnywhere is generated for every tool.
var generatedAnywhere = []string{
	"CACHEDIR.TAG", "__pycache__/*.py[co]", "__pycache__/*.pyc.*", "__pycache__/*.nb[ci]", "*.dist-info/RECORD", "pyvenv.cfg",
}

// tools is searched in order. It leaves out dist, out, coverage and the like, in which nothing
// shows what made the files, and .terraform's own files, which include state.
var tools = []tool{
	{
		kind: Dependencies, names: []string{"node_modules"},
		generated: []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".pnpm/lock.yaml", ".pnpm-*.json"},
	},
	{kind: Dependencies, evidence: []string{"pyvenv.cfg"}},
	{kind: Dependencies, names: []string{".tox", ".nox"}, evidence: []string{"*/pyvenv.cfg"}},
	{kind: Dependencies, names: []string{".pixi/envs"}, evidence: []string{"*/conda-meta"}},
	{kind: Dependencies, names: []string{".yarn/cache"}, generated: []string{"cache/*-npm-*.zip", "cache/.gitignore"}},
	{kind: Dependencies, names: []string{".yarn/unplugged", ".pnpm-store", "bower_components"}},
	{kind: Dependencies, names: []string{"vendor"}, evidence: []string{"modules.txt"}, beside: []string{"go.mod", "go.work"}},
	{kind: Dependencies, names: []string{"vendor"}, evidence: []string{"composer/installed.json"}},
	{kind: Dependencies, names: []string{"vendor/bundle", ".bundle/gems"}, evidence: []string{"*/*/specifications"}},
	{kind: Dependencies, names: []string{"Pods"}, evidence: []string{"Manifest.lock"}, beside: []string{"Podfile"}},
	{kind: Dependencies, names: []string{"deps"}, evidence: []string{"*/.hex"}, beside: []string{"mix.exs"}},
	{kind: Dependencies, names: []string{".terraform/providers"}},

	{kind: Cache, names: []string{"__pycache__"}},
	{
		kind: Cache, names: []string{".pytest_cache"},
		generated: []string{".gitignore", ".pytest_cache/README.md", "v/cache/lastfailed", "v/cache/nodeids", "v/cache/stepwise"},
	},
	{
		kind: Cache, names: []string{".mypy_cache"},
		generated: []string{".gitignore", "*.data.json", "*.meta.json", "*.data.ff", "*.meta.ff", "@plugins_snapshot.json", "3.*/cache*.db"},
	},
	{kind: Cache, names: []string{".ruff_cache"}, generated: []string{".gitignore", "[0-9]*/[0-9][0-9][0-9][0-9][0-9][0-9]*[0-9]"}},
	{
		kind: Cache,
		names: []string{
			".pytype", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular/cache", ".nx/cache", ".docusaurus",
			".sass-cache", ".dart_tool", ".zig-cache", "zig-cache", ".stack-work", "dist-newstyle", "elm-stuff", "CMakeFiles",
		},
	},
	{kind: Cache, names: []string{".gradle"}, beside: []string{"*.gradle", "*.gradle.kts"}},
	{
		kind: Cache, names: []string{"target"}, evidence: []string{".rustc_info.json", "*/.fingerprint"},
		generated: []string{
			".rustc_info.json", ".rustdoc_fingerprint.json", ".future-incompat-report.json", ".fingerprint/*/*", "*.d",
			"build/*/invoked.timestamp", "build/*/output", "build/*/root-output", "build/*/stderr",
		},
	},
	{kind: Cache, names: []string{"target"}, evidence: []string{"maven-status", "classes"}, beside: []string{"pom.xml"}},
	{
		kind: Cache, names: []string{"build"}, evidence: []string{"classes", "intermediates", "tmp"},
		beside: []string{"build.gradle", "build.gradle.kts"},
	},
	{kind: Cache, names: []string{"obj"}, evidence: []string{"project.assets.json"}},
	{kind: Cache, names: []string{"_build"}, beside: []string{"mix.exs", "rebar.config", "dune-project"}},
	{kind: Cache, names: []string{".build"}, evidence: []string{"workspace-state.json"}, beside: []string{"Package.swift"}},
	{kind: Cache, evidence: []string{"CACHEDIR.TAG"}},
}
