package gate

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
)

// leaveOutEditedModules compares what npm has installed with the archives in its cache. It passes
// over a package with an install script, which may write anything there.
func (c *Checkout) leaveOutEditedModules(
	ctx context.Context, finder *editFinder, tracked map[string]pathKind, p provision, found unsuited,
) error {
	if hasOtherRecord(p.from) { // pnpm and Bun replace packages, and leave npm's record as it was.
		return nil
	}
	var record npmLock
	_ = json.Unmarshal([]byte(files.ReadLine(filepath.Join(p.from, npmRecord))), &record) // What can be read of it is enough.
	project := filepath.Dir(p.from)
	cache := deps.NpmCache(project)
	hasBunsLockfile := mayBeBuns(p.from)
	var dirs []string
	var packages []installedPackage
	for path, entry := range record.Packages {
		dir := filepath.Join(project, path)
		if hasBunsLockfile && isReplacedSince(filepath.Join(p.from, npmRecord), dir, entry.Version) {
			continue
		}
		archive := deps.NpmArchive(cache, entry.Integrity)
		if archive != "" && !entry.HasInstallScript && filepath.IsLocal(path) {
			dirs = append(dirs, dir)
			packages = append(packages, finder.installedModule(dir, archive))
		}
	}
	differences, err := finder.differences(ctx, packages)
	if err != nil || len(packages) == 0 {
		return err
	}
	patches := c.committedPatches(tracked)
	isPatched := func(path string) bool { return patchesName(patches, project, path) }
	for i, d := range differences {
		isEdited := len(slices.DeleteFunc(slices.Clone(d.Changed), isPatched)) > 0
		if isEdited && !c.isIncluded(p, dirs[i]) {
			found.add(dirs[i], editedPackage)
		}
		for _, path := range d.Added {
			if !isPatched(path) && !c.isIncluded(p, path) {
				found.add(path, addedFile)
			}
		}
	}
	return nil
}

// isReplacedSince reports whether a package has been installed again or removed since npm wrote its record, which it does last.
// The version still shows an upgrade after chmod -R or a copy has changed every file's time.
func isReplacedSince(record, dir, recordedVersion string) bool {
	var recorded, installed unix.Stat_t
	if unix.Stat(record, &recorded) != nil || unix.Stat(filepath.Join(dir, manifestFile), &installed) != nil {
		return true
	}
	return installed.Ctim.Nano() > recorded.Ctim.Nano() || manifestIn(dir).Version != recordedVersion
}

// patchesName reports whether the patches change a file in a project's node_modules.
func patchesName(patches, project, path string) bool {
	inProject, _ := within(project, path)
	_, inModules, _ := strings.Cut(inProject, nodeModules+"/") // A workspace's patch has paths from the workspace.
	named := "/" + nodeModules + "/" + inModules
	return strings.Contains(patches, named+" ") || strings.Contains(patches, named+"\n")
}

// committedPatches joins those of patch-package, which name the files that they change.
func (c *Checkout) committedPatches(tracked map[string]pathKind) string {
	var patches strings.Builder
	for path := range tracked {
		if strings.HasSuffix(path, ".patch") && patchedModule(path) != "" {
			patches.WriteString(files.ReadLine(filepath.Join(c.Root(), path)))
		}
	}
	return patches.String()
}

func (f *editFinder) installedModule(dir, archive string) installedPackage {
	var present []string
	return installedPackage{
		origin:    dir + archive,
		readState: func(state *packageState) { present = f.readModule(dir, "", state) },
		compare:   func() difference { return compareModule(dir, present, archive) },
	}
}

// readModule lists the files under a directory of a package, without the packages that are installed
// inside that. Its dir is empty or ends in a slash.
func (f *editFinder) readModule(root, dir string, state *packageState) []string {
	l := f.dirs.keep(filepath.Join(root, dir))
	var paths []string
	for i, name := range l.names {
		path := dir + name
		if !isDir(l.stats[i]) {
			state.add(path, l.stats[i])
			paths = append(paths, path)
		} else if path != nodeModules {
			paths = append(paths, f.readModule(root, path+"/", state)...)
		}
	}
	return paths
}

func compareModule(dir string, present []string, archive string) difference {
	original, err := deps.NpmChecksums(archive)
	if _, isBuilt := original["binding.gyp"]; err != nil || isBuilt { // For that file, npm supplies an install script.
		return difference{}
	}
	var d difference
	for _, name := range slices.Sorted(maps.Keys(original)) {
		isOwn := !strings.HasPrefix(name, nodeModules+"/")
		if path := filepath.Join(dir, name); isOwn && !deps.IsNpmFile(path, original[name]) {
			d.Changed = append(d.Changed, path)
		}
	}
	for _, name := range present {
		if original[name] == "" {
			d.Added = append(d.Added, filepath.Join(dir, name))
		}
	}
	return d
}
