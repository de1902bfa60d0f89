package gate

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
)

const (
	nodeModules  = "node_modules"
	manifestFile = "package.json"
)

// localPackages are the copies that a package manager has made of the repository's own packages,
// as Yarn and pnpm do for a file: dependency. The user's hold the working tree as it once was, so
// the checkout's are made from the commit. Each copy's directory maps to its source in the checkout.
type localPackages map[string]string

// manifest is what matters here of a package.json.
type manifest struct {
	Name                 string
	Version              string
	Dependencies         map[string]string
	DevDependencies      map[string]string
	OptionalDependencies map[string]string
	// These are two spellings of one field, which is a list of names or a boolean.
	BundleDependencies, BundledDependencies any
}

// bundles reports whether the package's archive has a node_modules of its own.
func (m manifest) bundles() bool {
	return slices.ContainsFunc([]any{m.BundleDependencies, m.BundledDependencies}, func(field any) bool {
		names, _ := field.([]any)
		return len(names) > 0 || field == true
	})
}

func manifestIn(dir string) manifest {
	return parseManifest([]byte(files.ReadLine(filepath.Join(dir, manifestFile))))
}

// parseManifest gives what it can read, as no package manager can have read more.
func parseManifest(content []byte) manifest {
	var m manifest
	_ = json.Unmarshal(content, &m)
	return m
}

// declared gives the version of each dependency.
func (m manifest) declared() map[string]string {
	versions := map[string]string{}
	for _, dependencies := range []map[string]string{m.DevDependencies, m.Dependencies, m.OptionalDependencies} {
		maps.Copy(versions, dependencies)
	}
	return versions
}

// packageFinder looks for localPackages. Its paths are absolute, and in the checkout.
type packageFinder struct {
	root string
	// installed maps each node_modules to the user's.
	installed map[string]string
	// injected are the directories in which pnpm has put a package from a local path, from their node_modules.
	injected map[string][]string
	found    localPackages
}

func findLocalPackages(root string, tracked map[string]pathKind, provisions []provision) localPackages {
	f := packageFinder{root: root, installed: map[string]string{}, injected: map[string][]string{}, found: localPackages{}}
	for _, p := range provisions {
		if filepath.Base(p.to) == nodeModules {
			f.installed[p.to] = p.from
			f.injected[p.to], _ = fs.Glob(os.DirFS(p.from), ".pnpm/*file+*") // The pattern is well-formed.
		}
	}
	if len(f.installed) == 0 {
		return nil
	}
	for path := range tracked {
		if filepath.Base(path) == manifestFile {
			f.addManifest(filepath.Join(root, filepath.Dir(path)))
		}
	}
	return f.found
}

func (f *packageFinder) addManifest(dir string) {
	m := manifestIn(dir)
	f.addInjected(dir, m.Name)
	for name, version := range m.declared() {
		path, hasScheme := strings.CutPrefix(version, "file:")
		isPath := hasScheme || strings.HasPrefix(path, "./") || strings.HasPrefix(path, "../")
		isArchive := slices.Contains([]string{".tgz", ".gz", ".tar"}, filepath.Ext(path))
		if isPath && !isArchive && !filepath.IsAbs(path) {
			f.addDependency(dir, name, filepath.Join(dir, path))
		}
	}
}

// addDependency finds a dependency as Node does, in the nearest node_modules that has it.
func (f *packageFinder) addDependency(dir, name, source string) {
	for ; len(dir) >= len(f.root); dir = filepath.Dir(dir) {
		modules := filepath.Join(dir, nodeModules)
		if users, isInstalled := f.installed[modules]; isInstalled && files.Exists(filepath.Join(users, name)) {
			f.add(modules, name, source)
			return
		}
	}
}

// addInjected finds pnpm's copies of a package, whose directories are named for its path.
func (f *packageFinder) addInjected(source, name string) {
	for modules, dirs := range f.injected {
		path, err := filepath.Rel(filepath.Dir(modules), source)
		if err != nil || name == "" {
			continue
		}
		mark := "file+" + strings.ReplaceAll(path, "/", "+")
		for _, dir := range dirs {
			if strings.Contains(dir, mark) {
				f.add(modules, filepath.Join(dir, nodeModules, name), source)
			}
		}
	}
}

// add passes over a link, which is redirected like any other, and a package from outside the repository.
func (f *packageFinder) add(modules, path, source string) {
	users := filepath.Join(f.installed[modules], path)
	info, err := os.Lstat(users)
	isCopy := err == nil && info.IsDir() && files.RealPath(users) == users
	if _, isOwn := within(f.root, source); isOwn && isCopy && filepath.IsLocal(path) {
		f.found[filepath.Join(modules, path)] = source
	}
}

// withoutSources leaves, of a copy's names, only its own dependencies.
func (l localPackages) withoutSources(dir string, names []string) []string {
	if _, isCopy := l[dir]; !isCopy {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool { return name != nodeModules })
}

// install gives each copy its source's tracked and included files.
func (l localPackages) install(root string, tracked map[string]pathKind, provisions []provision) error {
	if len(l) == 0 {
		return nil
	}
	var paths []string
	for path := range tracked {
		paths = append(paths, filepath.Join(root, path))
	}
	for _, p := range provisions {
		paths = append(paths, p.to)
	}
	for dir, source := range l {
		for _, path := range paths {
			if err := installFile(path, source, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// installFile copies a path if it is one of a package's own files.
func installFile(path, source, dir string) error {
	name, isInside := within(source, path)
	if !isInside || strings.HasPrefix(name, nodeModules+"/") {
		return nil
	}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || info.IsDir() {
		return err
	}
	return git.CopyFile(path, filepath.Join(dir, name))
}
