package review

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// diffCommand prints every file as text, so that no attribute hides a change from a reader.
var diffCommand = []string{
	"-c", "core.quotePath=false", "diff", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix",
	"--no-relative", "--submodule=short", "--ignore-submodules=dirty",
}

// Reasons for leaving a file out of the diff.
const (
	pastLimit masked.Reason = "its diff is past the prompt's limit"
	binary    masked.Reason = "binary"
	inLFS     masked.Reason = "kept in Git LFS"
	ignored   masked.Reason = "git now ignores it"
	isContext masked.Reason = "given as the context, so not in the diff"
)

// diff gives as many whole files of the diff as fit in room bytes, once quoted.
func (r *Review) diff(ctx context.Context, room int) (string, error) {
	repo, sides, err := r.diffSides(ctx)
	if err != nil {
		return "", err
	}
	r.changed, err = repo.List(ctx, slices.Concat(diffCommand, []string{"--name-only", "-z"}, sides)...)
	if err != nil {
		return "", err
	}
	slices.Sort(r.changed)
	withheld, err := r.copy.Withheld(ctx, r.changed)
	if err != nil {
		return "", err
	}
	untracked, err := r.removedAndIgnored(ctx, repo, sides)
	if err != nil {
		return "", err
	}
	for _, path := range untracked {
		withheld[path] = cmp.Or(withheld[path], ignored)
	}
	for _, path := range r.contextPaths() {
		withheld[path] = cmp.Or(withheld[path], isContext)
	}
	cmd := repo.Command(ctx, slices.Concat(diffCommand, sides)...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	filter := diffFilter{review: r, room: room, withheld: withheld}
	readErr := filter.readAll(stdout)
	// Wait comes before the check of readErr, so that git is always reaped.
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("git diff: %w", err)
	}
	if readErr != nil {
		return "", fmt.Errorf("git diff: %w", readErr)
	}
	var diff strings.Builder
	for _, file := range filter.kept {
		shown := r.maskKeyParts(ctx, file)
		r.shown[file.name] += shown // A file whose type has changed has two parts.
		diff.WriteString(shown)
	}
	return diff.String(), nil
}

// contextPaths gives the context file's path from the root of the repository, and its target's if it is a link.
func (r *Review) contextPaths() []string {
	if r.subject.ContextFile == "" {
		return nil
	}
	given := r.subject.absolute(r.subject.ContextFile)
	// Each is empty on failure, which matches no file.
	dir, _ := filepath.EvalSymlinks(filepath.Dir(given))
	target, _ := filepath.EvalSymlinks(given)
	return []string{r.relative(filepath.Join(dir, filepath.Base(given))), r.relative(target)}
}

// removedAndIgnored lists the files that the diff removes and that the user has on disk, ignored, as
// after git rm --cached. Their removed lines would show what is in them.
func (r *Review) removedAndIgnored(ctx context.Context, repo git.Repo, sides []string) ([]string, error) {
	removed, err := repo.List(ctx, slices.Concat(diffCommand, []string{"--name-only", "-z", "--diff-filter=D"}, sides)...)
	if err != nil {
		return nil, err
	}
	onDisk := map[string]bool{}
	for _, path := range removed {
		if _, err := os.Lstat(filepath.Join(repo.Root, path)); err == nil {
			onDisk[path] = true
		}
	}
	if len(onDisk) == 0 {
		return nil, nil
	}
	matching, err := repo.List(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard", "--with-tree="+r.from)
	return slices.DeleteFunc(matching, func(path string) bool { return !onDisk[path] }), err
}

// maskKeyParts hides the lines of a private key whose header is not next to them in the diff.
func (r *Review) maskKeyParts(ctx context.Context, file fileDiff) string {
	_, hunks, _ := strings.Cut(file.text, "\n| @@")
	if !secret.MayHoldPartOfKey(hunks) {
		return file.text
	}
	return secret.MaskParts(file.text, r.original(ctx, r.from, file.name)+"\n"+r.original(ctx, r.to, file.name))
}

// original is a file before masking, in a tree or else in the working tree. It is empty if the
// file is not on that side.
func (r *Review) original(ctx context.Context, tree, name string) string {
	if tree != "" {
		content, _ := r.repo.Run(ctx, "cat-file", "blob", tree+":"+name)
		return content
	}
	path := filepath.Join(r.repo.Root, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

// diffSides gives the arguments that choose the diff, and the repository to give them to.
func (r *Review) diffSides(ctx context.Context) (git.Repo, []string, error) {
	if r.to != "" {
		return r.repo, []string{r.from, r.to, "--"}, nil
	}
	sides := []string{r.from, "--"}
	if r.copy.HoldsHome() {
		return r.repo, sides, nil
	}
	// New files are part of the work, so they are added to a copy of the index.
	repo, err := r.repo.Scratch(r.scratch)
	if err != nil {
		return git.Repo{}, nil, err
	}
	_, err = repo.Run(ctx, "add", "--intent-to-add", "--ignore-errors", "--no-warn-embedded-repo", "--", ".")
	// Git complains of a nested repository that has no commit, but adds everything else.
	if err != nil && !strings.Contains(err.Error(), "does not have a commit") {
		return git.Repo{}, nil, err
	}
	return repo, sides, nil
}

// fileDiff is one file's part of a diff, quoted.
type fileDiff struct{ name, text string }

// diffFilter quotes a diff, and drops each file that is withheld, shows nothing readable or does not fit.
type diffFilter struct {
	review   *Review
	withheld map[string]masked.Reason
	room     int
	kept     []fileDiff

	// These describe the file that is being read.
	name       string
	pending    strings.Builder
	skipReason masked.Reason
}

// readAll reads a long line in pieces, so that a huge file takes no more memory than the prompt.
func (f *diffFilter) readAll(diff io.Reader) error {
	reader := bufio.NewReaderSize(diff, 64<<10)
	atLineStart := true
	for {
		piece, err := reader.ReadSlice('\n')
		if atLineStart && len(piece) > 0 {
			f.beginLine(string(piece))
		} else {
			f.write(string(piece))
		}
		if errors.Is(err, io.EOF) {
			f.endFile()
			return nil
		}
		lineGoesOn := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !lineGoesOn {
			return err
		}
		atLineStart = !lineGoesOn
	}
}

func (f *diffFilter) beginLine(piece string) {
	if names, isHeader := strings.CutPrefix(piece, "diff --git "); isHeader {
		f.endFile()
		f.beginFile(names)
	}
	if f.skipReason == "" {
		f.skipReason = standInReason(piece)
	}
	// A hunk's header ends with an earlier line, which git cuts short. Part of a key cannot be recognised.
	if place, _, hasHeading := strings.Cut(piece, " @@ "); hasHeading && strings.HasPrefix(piece, "@@ ") {
		piece = place + " @@\n"
	}
	f.write("| " + piece)
}

// standInReason recognises the line by which a diff shows only a pointer to a file's content.
func standInReason(line string) masked.Reason {
	isHeader := hasAnyPrefix(line, "index ", "new file mode ", "deleted file mode ")
	switch {
	case isHeader && strings.HasSuffix(line, " 160000\n"):
		return masked.Submodule
	case line[1:] == "version https://git-lfs.github.com/spec/v1\n":
		return inLFS
	}
	return ""
}

// beginFile takes the rest of a header: the file's name, a space, the name again and a newline.
func (f *diffFilter) beginFile(names string) {
	nameLength := max(len(names)/2-1, 0)
	f.name = names[:nameLength]
	if strings.HasPrefix(f.name, `"`) {
		f.name, _ = strconv.Unquote(f.name) // It is empty on failure.
	}
	f.skipReason = f.withheld[f.name]
	if _, isKnown := slices.BinarySearch(f.review.changed, f.name); !isKnown {
		f.skipReason = "its name cannot be read"
	}
}

func (f *diffFilter) write(piece string) {
	if f.skipReason != "" {
		return
	}
	if strings.Contains(piece, "\x00") {
		f.skipReason = binary
		return
	}
	f.pending.WriteString(text.Clean(piece))
	if f.pending.Len() > f.room {
		f.skipReason = pastLimit
		f.review.diffIsPartial = true
	}
}

func (f *diffFilter) endFile() {
	switch {
	case f.skipReason != "":
		f.review.omit(f.name, f.skipReason)
	case f.pending.Len() > 0:
		f.kept = append(f.kept, fileDiff{name: f.name, text: f.pending.String()})
		f.room -= f.pending.Len()
	}
	f.pending.Reset()
}

// UnseenChanges lists the changed files that are missing from the diff or from the copy. A link
// that leads out is not among them, since the diff shows all that there is of it.
func (r *Review) UnseenChanges() []masked.Omission {
	reasons := map[string]masked.Reason{}
	for _, omission := range r.omitted {
		if omission.Reason != masked.LinkOut {
			reasons[omission.Path] = omission.Reason
		}
	}
	var unseen []masked.Omission
	for _, path := range r.changed {
		if reasons[path] != "" || r.shown[path] == "" {
			unseen = append(unseen, masked.Omission{Path: path, Reason: cmp.Or(reasons[path], "not in the diff")})
		}
	}
	return unseen
}
