package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/config"
)

// Identity names a repository, with all its worktrees and submodules. The empty Identity is for a directory
// that is in none.
//
// On one machine a repository is known by git's common directory, and across machines by its
// root commit. An Identity is the start of that commit's id, then of the machine's id, and then
// the directory. The first two have a fixed width, so that SQL can compare them.
type Identity string

const (
	// unknownPart stands for a root commit or a machine that is not known.
	unknownPart = "------------"
	partWidth   = len(unknownPart)
	// rootCommitTimeout bounds the walk of a very long history.
	rootCommitTimeout = 500 * time.Millisecond
)

// Identify names the repository that holds dir, among those of one machine. It runs no program.
func Identify(dir string) Identity {
	common := findCommonDir(dir)
	if common == "" {
		return ""
	}
	return newIdentity("", "", common)
}

// IdentifyOn is Identify for a hub that several machines share.
func IdentifyOn(machineID, dir string) Identity {
	common := findCommonDir(dir)
	if common == "" {
		return ""
	}
	return newIdentity(rootCommit(common), machineID, common)
}

func newIdentity(root, machine, common string) Identity {
	return Identity(asPart(root) + asPart(machine) + strings.ToValidUTF8(common, "?"))
}

func asPart(id string) string { return (id + unknownPart)[:partWidth] }

// Innermost is id, unless dir is in one of its submodules. It then names that submodule alone.
func (id Identity) Innermost(dir string) Identity {
	_, machine, common := id.parts()
	own := findOwnCommonDir(dir)
	if strings.ToValidUTF8(own, "?") == common || own == "" {
		return id
	}
	root := unknownPart
	if machine != unknownPart {
		root = rootCommit(own)
	}
	return newIdentity(root, machine, own)
}

// findCommonDir is findOwnCommonDir, but takes a submodule for part of the project that holds it.
func findCommonDir(dir string) string {
	common := findOwnCommonDir(dir)
	for _, submodules := range []string{"/.git/modules/", "/.git/worktrees/"} {
		if project, _, isInside := strings.Cut(common, submodules); isInside {
			return filepath.Join(project, ".git")
		}
	}
	return common
}

// findOwnCommonDir follows the files that git itself would, or gives nothing outside a repository.
func findOwnCommonDir(dir string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	gitDir := findGitDir(dir)
	if gitDir == "" {
		return ""
	}
	common := absoluteFrom(gitDir, readLine(filepath.Join(gitDir, "commondir")))
	if resolved, err := filepath.EvalSymlinks(common); err == nil { // A repository that has gone keeps its name.
		common = resolved
	}
	return common
}

// findGitDir gives the git directory of the checkout or bare repository that holds dir.
func findGitDir(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if config.IsCheckout(dir) {
			linked, isLink := strings.CutPrefix(readLine(gitDir), "gitdir: ")
			if isLink {
				return absoluteFrom(dir, linked)
			}
			return gitDir
		}
		if exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) {
			return dir
		}
	}
	return ""
}

// rootCommit gives the first commit of HEAD's history, or nothing. Finding it reads all of that
// history, so the answer is kept in the repository.
func rootCommit(common string) string {
	cache := filepath.Join(common, "parley", "root-commit")
	if known := readLine(cache); known != "" {
		return known
	}
	ctx, cancel := context.WithTimeout(context.Background(), rootCommitTimeout)
	defer cancel()
	repo := Repo{Root: common}.With("GIT_DIR="+common, "GIT_NO_LAZY_FETCH=1")
	commit, err := repo.Run(ctx, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
	if ctx.Err() != nil { // It would take as long next time.
		commit = unknownPart
	} else if err != nil {
		return ""
	}
	// A sandbox may forbid these writes.
	_ = os.MkdirAll(filepath.Dir(cache), 0o777)
	_ = os.WriteFile(cache, []byte(commit+"\n"), 0o666)
	return commit
}

func (id Identity) parts() (root, machine, common string) {
	if len(id) <= 2*partWidth {
		return unknownPart, unknownPart, ""
	}
	return string(id[:partWidth]), string(id[partWidth : 2*partWidth]), string(id[2*partWidth:])
}

// Same reports whether both name one repository, or both name none.
func (id Identity) Same(other Identity) bool {
	root, machine, common := id.parts()
	otherRoot, otherMachine, otherCommon := other.parts()
	if machine == otherMachine || machine == unknownPart || otherMachine == unknownPart {
		return common == otherCommon
	}
	return root == otherRoot && root != unknownPart
}

// sameSQL is Same as a condition on a column. bind gives the placeholder for a value.
func (id Identity) sameSQL(column string, bind func(any) string) string {
	root, machine, common := id.parts()
	width := strconv.Itoa(partWidth)
	sameDir := `substr(` + column + `, 2 * ` + width + ` + 1) = ` + bind(common)
	if machine == unknownPart {
		return sameDir
	}
	sameRoot := `FALSE`
	if root != unknownPart {
		sameRoot = `substr(` + column + `, 1, ` + width + `) = ` + bind(root)
	}
	sameMachine := `substr(` + column + `, ` + width + ` + 1, ` + width + `) IN (` + bind(machine) + `, '` + unknownPart + `')`
	return `CASE WHEN ` + sameMachine + ` THEN ` + sameDir + ` ELSE ` + sameRoot + ` END`
}

// Path is the repository's main checkout or, if it is bare, its own directory.
func (id Identity) Path() string {
	_, _, common := id.parts()
	if name := filepath.Base(common); name == ".git" || name == ".bare" {
		return filepath.Dir(common)
	}
	return common
}

// Name is the last element of Path, or empty for no repository.
func (id Identity) Name() string {
	if id == "" {
		return ""
	}
	return filepath.Base(id.Path())
}

// MarshalText writes the path.
func (id Identity) MarshalText() ([]byte, error) { return []byte(id.Path()), nil }

// AreSeveral reports whether the identities name more than one repository.
func AreSeveral(identities []Identity) bool {
	var first Identity
	for _, id := range identities {
		first = cmp.Or(first, id)
		if id != "" && !id.Same(first) {
			return true
		}
	}
	return false
}
