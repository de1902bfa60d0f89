package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
)

// unsuited is what a clone of the commit would not have among the user's dependencies. Each path
// maps to the reason, which is empty for a part of something that is named already.
type unsuited map[string]string

// add keeps the reason that a path has already.
func (u unsuited) add(path, reason string) {
	if _, isLeftOut := u[path]; !isLeftOut {
		u[path] = reason
	}
}

func fromOtherFile(input string) string {
	return fmt.Sprintf("it comes from your %s, which is not the commit's; commit that file, or install in the command", input)
}

func notAsAskedBy(input string) string {
	return "it is not what the commit's " + input + " asks for; commit any change to that file, and install again or in the command"
}

// installation is a directory of dependencies, with the files that it was installed from.
type installation struct {
	provision
	inputs
}

// inputs are the files that an installer may have read, in three versions: the user's, HEAD's and the commit's.
type inputs struct {
	// tree is the user's checkout, and root is the gate's.
	tree, root string
	// paths are from either root.
	paths []string
	// atHead has the content of those that the user has changed since HEAD.
	atHead map[string][]byte
}

func findUnsuited(ctx context.Context, root string, user userTrees, tracked map[string]pathKind, provisions []provision) (unsuited, error) {
	found := unsuited{}
	inputsByTree := map[string]inputs{}
	for _, p := range provisions {
		search := searchFor(p)
		if search == nil {
			continue
		}
		tree := user.owner(p.from)
		in, isListed := inputsByTree[tree]
		if !isListed {
			var err error
			in, err = readInputs(ctx, tree, root, tracked)
			if err != nil {
				return nil, err
			}
			inputsByTree[tree] = in
		}
		search(installation{provision: p, inputs: in}, found)
	}
	return found, nil
}

// searchFor is nil for the dependencies of a tool that compares them with its lockfile whenever it runs, as Go and Bundler do.
func searchFor(p provision) func(installation, unsuited) {
	switch {
	case p.isPythonEnvironment():
		return installation.findDistributions
	case filepath.Base(p.to) == nodeModules:
		return installation.findModules
	case files.Exists(filepath.Join(p.from, composerRecord)):
		return installation.findComposerPackages
	}
	return nil
}

func readInputs(ctx context.Context, tree, root string, tracked map[string]pathKind) (inputs, error) {
	paths, err := listInputs(ctx, tree, tracked)
	in := inputs{tree: tree, root: root, paths: paths, atHead: map[string][]byte{}}
	if err != nil || len(paths) == 0 {
		return in, err
	}
	repo := git.Repo{Root: tree}
	edited, _ := repo.List(ctx, "diff-index", "-z", "--name-only", "--ignore-submodules", "HEAD", "--") // There may be no commit yet.
	for _, path := range edited {
		var content bytes.Buffer
		if _, isInput := slices.BinarySearch(paths, path); isInput && repo.CopyBlob(ctx, &content, "HEAD", path) == nil {
			in.atHead[path] = content.Bytes()
		}
	}
	return in, context.Cause(ctx)
}

// listInputs gives the files that an installer reads, in a checkout of the user's or in the commit.
func listInputs(ctx context.Context, tree string, tracked map[string]pathKind) ([]string, error) {
	paths, err := git.Repo{Root: tree}.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for path := range tracked {
		paths = append(paths, path)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		isNodeInput := filepath.Base(path) == manifestFile || isPrismaSchema(path) || patchedModule(path) != ""
		return !isNodeInput && !isPythonManifest(path) && lockFormatOf(path).parse == nil || strings.Contains(path, nodeModules+"/")
	})
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// read gives an input as the user has it and as the commit does. A missing one is empty.
func (i inputs) read(input string) (users, committed []byte) {
	users, _ = os.ReadFile(filepath.Join(i.tree, input))
	committed, _ = os.ReadFile(filepath.Join(i.root, input))
	return users, committed
}

// withoutUnsuited leaves out of a directory's names what a clone would not have.
func (m *mirror) withoutUnsuited(dir string, names []string) []string {
	if len(m.unsuited) == 0 {
		return names
	}
	return slices.DeleteFunc(names, func(name string) bool {
		path := filepath.Join(dir, name)
		reason, isUnsuited := m.unsuited[path]
		if reason != "" {
			m.note(path, errors.New(reason))
		}
		return isUnsuited
	})
}
