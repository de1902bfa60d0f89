package deps

// tool describes one sort of directory. Each of names, evidence and beside that it has must
// match, by any one of its items.
type tool struct {
	kind     Kind
	names    []string // how the directory's path ends
	evidence []string // patterns for a file inside it
	beside   []string // patterns for a file next to it
	own      []string // see Layout.Own; a directory's name ends in a slash
	receipts []string // patterns for the files that an installation writes last
	// private is set for a cache that nobody has a reason to write in, and that its tool updates
	// a file at a time.
	private bool
}

// innerCaches are written inside a tool's directory whenever that is used.
var innerCaches = []string{"__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".prisma", ".fingerprint"}

var (
	compiledExtensions = []string{".d", ".rmeta", ".class", ".jar", ".war", ".beam", ".dll", ".pdb", ".pyc"}
	// compiledStarts begin an ELF, Mach-O, universal, ar or WebAssembly file, or one of rustc's incremental cache.
	compiledStarts = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "!<ar", "\x00asm", "RSIC"}
)

// tools is searched in order. It leaves out dist, out, coverage and the like, in which nothing
// shows what made the files, and .terraform's own files, which include state.
var tools = []tool{
	{
		kind:     Dependencies,
		names:    []string{"node_modules"},
		own:      []string{"*/", ".package-lock.json", ".modules.yaml", ".yarn-*", ".pnpm-*"},
		receipts: []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".pnpm-workspace-state*"},
	},
	{
		kind:     Dependencies,
		evidence: []string{"pyvenv.cfg"},
		own: []string{
			"bin/", "lib/", "lib64/", "lib64", "include/", "share/", "etc/", "man/",
			"pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG",
		},
		receipts: []string{"lib/*/site-packages/*.dist-info/RECORD"},
	},
	{kind: Dependencies, names: []string{".tox", ".nox"}, evidence: []string{"*/pyvenv.cfg"}},
	{kind: Dependencies, names: []string{".pixi/envs"}, evidence: []string{"*/conda-meta"}},
	{kind: Dependencies, names: []string{".yarn/cache", ".yarn/unplugged", ".pnpm-store", "bower_components"}},
	{
		kind: Dependencies, names: []string{"vendor"}, evidence: []string{"modules.txt"}, beside: []string{"go.mod", "go.work"},
		receipts: []string{"modules.txt"},
	},
	{
		kind: Dependencies, names: []string{"vendor"}, evidence: []string{"composer/installed.json"},
		receipts: []string{"autoload.php", "composer/*.php", "composer/LICENSE", "bin/*"},
	},
	{kind: Dependencies, names: []string{"vendor/bundle", ".bundle/gems"}, evidence: []string{"*/*/specifications"}, own: []string{"*/"}},
	{kind: Dependencies, names: []string{"Pods"}, evidence: []string{"Manifest.lock"}, beside: []string{"Podfile"}},
	{kind: Dependencies, names: []string{"deps"}, evidence: []string{"*/.hex"}, beside: []string{"mix.exs"}, own: []string{"*/"}},
	{kind: Dependencies, names: []string{".terraform/providers"}},

	{kind: Cache, private: true, names: []string{"__pycache__"}, own: []string{"*.py[co]", "*.pyc.*", "*.nb[ci]"}},
	{
		kind: Cache, private: true,
		names: []string{
			".pytest_cache", ".mypy_cache", ".ruff_cache", ".pytype", ".next", ".nuxt", ".svelte-kit", ".turbo",
			".parcel-cache", ".angular/cache", ".nx/cache", ".docusaurus", ".sass-cache", ".dart_tool", ".zig-cache", "zig-cache",
			".stack-work", "dist-newstyle", "elm-stuff",
		},
	},
	{
		kind: Cache, private: true, names: []string{".gradle"}, beside: []string{"*.gradle", "*.gradle.kts"},
		own: []string{"*/", "file-system.probe"},
	},
	{
		kind: Cache, names: []string{"target"}, evidence: []string{".rustc_info.json", "*/.fingerprint"},
		own: []string{
			"debug/", "release/", "doc/", "tmp/", "package/", "flycheck*/", "rust-analyzer/", "*-*-*/", "wasm32-*/",
			"CACHEDIR.TAG", ".rustc_info.json", ".rustdoc_fingerprint.json", ".future-incompat-report.json",
		},
	},
	{
		kind: Cache, names: []string{"target"}, evidence: []string{"maven-status", "classes"}, beside: []string{"pom.xml"},
		own: []string{"classes/", "test-classes/", "generated-*/", "maven-*/", "*-reports/", "*.jar", "*.war", "*.jar.original"},
	},
	{
		kind: Cache, names: []string{"build"}, evidence: []string{"classes", "intermediates", "tmp"},
		beside: []string{"build.gradle", "build.gradle.kts"},
		own: []string{
			"classes/", "generated/", "intermediates/", "kotlin/", "libs/", "outputs/", "reports/", "resources/", "test-results/", "tmp/",
		},
	},
	{kind: Cache, private: true, names: []string{"CMakeFiles"}},
	{kind: Cache, names: []string{"obj"}, evidence: []string{"project.assets.json"}},
	{kind: Cache, names: []string{"_build"}, beside: []string{"mix.exs", "rebar.config", "dune-project"}, own: []string{"*/", ".*", "log"}},
	{kind: Cache, names: []string{".build"}, evidence: []string{"workspace-state.json"}, beside: []string{"Package.swift"}},
	{kind: Cache, evidence: []string{"CACHEDIR.TAG"}},
}
