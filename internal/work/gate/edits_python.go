package gate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
)

// leaveOutEditedDistributions compares Python's modules with the checksums that their installer recorded.
func (c *Checkout) leaveOutEditedDistributions(ctx context.Context, finder *editFinder, p provision, found unsuited) error {
	distributions := files.Glob(p.from, deps.Distributions)
	// Where two distributions have the same file, it is that of whichever was installed last.
	checksums := map[string][]string{}
	var packages []installedPackage
	for _, distribution := range distributions {
		var modules []string
		for name, checksum := range deps.Recorded(distribution) {
			if strings.HasSuffix(name, ".py") && checksum != "" && filepath.IsLocal(name) && !isPythonPathFile(name) {
				path := filepath.Join(filepath.Dir(distribution), name)
				modules = append(modules, path)
				checksums[path] = append(checksums[path], checksum)
			}
		}
		slices.Sort(modules)
		packages = append(packages, finder.installedDistribution(distribution, modules, checksums))
	}
	differences, err := finder.differences(ctx, packages)
	if err != nil {
		return err
	}
	for i, d := range differences {
		if slices.ContainsFunc(d.Changed, func(path string) bool { return !c.isIncluded(p, path) }) {
			found.addDistribution(distributions[i], distributions, editedPackage)
		}
	}
	return nil
}

// installedDistribution passes over a missing module, as removing another distribution takes the
// files that they share. It also passes over one that is older than the record: pip does not check
// the checksums that a wheel comes with, and some are wrong.
func (f *editFinder) installedDistribution(distribution string, modules []string, checksums map[string][]string) installedPackage {
	record := f.dirs.stat(filepath.Join(distribution, "RECORD"))
	return installedPackage{
		origin: distribution,
		readState: func(state *packageState) {
			state.add("", record)
			for _, path := range modules {
				state.add(strings.Join(checksums[path], ""), f.dirs.stat(path))
			}
		},
		compare: func() difference {
			var d difference
			for _, path := range modules {
				if module := f.dirs.stat(path); module.Mtim.Nano() <= record.Mtim.Nano() {
					continue
				}
				if checksum, err := deps.Checksum(path); err == nil && !slices.Contains(checksums[path], checksum) {
					d.Changed = append(d.Changed, path)
				}
			}
			return d
		},
	}
}
