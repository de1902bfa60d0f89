package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// messageFile, in an adminDir, holds the message of the last commit that was tried.
const messageFile = "COMMIT_EDITMSG"

// commitFiles match the files of an adminDir that name the commits of an unfinished operation,
// and HEAD's reflog, which git does not walk while the branch is unborn.
var commitFiles = []string{
	"ORIG_HEAD", "MERGE_HEAD", "MERGE_AUTOSTASH", "CHERRY_PICK_HEAD", "REBASE_HEAD", "*/autostash", "*/orig-head", "logs/HEAD",
}

var objectName = text.Pattern(`[0-9a-f]{40,64}`)

// history is what git reaches through a worktree.
type history struct {
	// snapshots are the commits that its files are likely to match: HEAD, and the last Rescue.
	snapshots []string
	// saved is the ref of that Rescue, if there was one.
	saved string
	// tips are all the commits that it names, in its reflogs too.
	tips []string
	// messages are those of the commits in the reflogs, as messageWords gives them.
	messages []string
}

func (w Worktree) readHistory(ctx context.Context, admin adminDir) (history, error) {
	r := w.withGitDir(admin, w.Common)
	var h history
	head, err := r.Run(ctx, "rev-list", "--ignore-missing", "--no-walk", "HEAD", "--")
	if err != nil {
		return history{}, err
	}
	h.saved, err = w.lastRescue(ctx)
	if err != nil {
		return history{}, err
	}
	h.snapshots = strings.Fields(head + " " + h.saved)
	private, err := r.Run(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree", "refs/bisect", "refs/rewritten")
	if err != nil {
		return history{}, err
	}
	h.tips = strings.Fields(head + " " + private)
	logged, err := r.List(ctx, "log", "--ignore-missing", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %B",
		"HEAD", w.branchRef(), "--")
	if err != nil {
		return history{}, err
	}
	for _, entry := range logged {
		commit, message, _ := strings.Cut(entry, " ")
		h.tips = append(h.tips, commit)
		h.messages = append(h.messages, messageWords(message))
	}
	for _, pattern := range commitFiles {
		names, _ := fs.Glob(os.DirFS(string(admin)), pattern) // The patterns are well formed.
		for _, name := range names {
			h.tips = append(h.tips, objectName().FindAllString(readLine(admin.file(name)), -1)...)
		}
	}
	return h, nil
}

// hasMessage reports whether a draft of a commit message says nothing that a commit does not.
func (h history) hasMessage(draft string) bool {
	words := messageWords(draft)
	return words == "" || slices.Contains(h.messages, words)
}

// messageWords is a commit message without its spacing, its comments or the diff of git commit -v.
func messageWords(message string) string {
	message, _, _ = strings.Cut(message, "------------------------ >8 ------------------------")
	var words []string
	for line := range strings.Lines(message) {
		if !strings.HasPrefix(line, "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
}

// keepUnreachable packs the objects that git would collect as garbage once the worktree is
// gone, and lists them beside the pack. They get no ref, as they may hold ignored files.
func (w Worktree) keepUnreachable(ctx context.Context, entry trashEntry, admin adminDir, h history) error {
	commits, err := w.listUnreachable(ctx, h.tips, "--pretty=oneline")
	if err != nil {
		return err
	}
	staged, err := w.stagedOnly(ctx, admin, h)
	if err != nil {
		return err
	}
	if commits == "" && staged == "" {
		return nil
	}
	objects, err := w.listUnreachable(ctx, h.tips, "--objects")
	if err != nil {
		return err
	}
	name := fmt.Sprintf("unreachable-%.4x", sha256.Sum256([]byte(commits+staged)))
	err = entry.writeFile(name+".pack", func(file *os.File) error {
		if err := w.mainRepo().stream(ctx, strings.NewReader(objects+staged), file, []string{"pack-objects", "-q", "--stdout"}); err != nil {
			return err
		}
		return file.Sync()
	})
	if err != nil {
		return err
	}
	return os.WriteFile(entry.file(name+".txt"), []byte(commits+staged), 0o600)
}

// listUnreachable gives rev-list's lines for what the tips reach, and no ref that will stay.
func (w Worktree) listUnreachable(ctx context.Context, tips []string, format string) (string, error) {
	r := w.mainRepo()
	args := []string{"rev-list", format, "--ignore-missing", "--stdin", "--not", "HEAD"}
	tip, err := r.Resolve(ctx, w.branchRef())
	if err != nil && !fault.Is(err, fault.NotFound) {
		return "", err
	}
	if tip == w.Base { // removeBranch deletes it, even if nothing else reaches that commit any more.
		args = append(args, "--exclude="+w.branchRef())
	}
	var lines strings.Builder
	err = r.stream(ctx, strings.NewReader(strings.Join(tips, "\n")), &lines, append(args, "--glob=refs/*", "--"))
	return lines.String(), err
}

// stagedOnly has a line, "OBJECT PATH", for each file in the index that is in no snapshot.
func (w Worktree) stagedOnly(ctx context.Context, admin adminDir, h history) (string, error) {
	if !exists(admin.file("index")) {
		return "", nil
	}
	r := w.withGitDir(admin, w.Common)
	entries, err := r.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return "", err
	}
	commits := slices.Clone(h.snapshots)
	if h.saved != "" {
		commits = append(commits, h.saved+"~1") // Rescue saves what was staged in a commit of its own.
	}
	staged := map[string]string{}
	for _, entry := range entries {
		// An entry is "MODE OBJECT STAGE\tPATH".
		metadata, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(metadata)
		if fields[0] != submoduleMode {
			staged[fields[1]] = path
		}
	}
	for _, commit := range commits {
		blobs, err := w.mainRepo().blobs(ctx, commit)
		if err != nil {
			return "", err
		}
		for _, object := range blobs {
			delete(staged, object)
		}
	}
	var lines []string
	for object, path := range staged {
		lines = append(lines, fmt.Sprintf("%s %q\n", object, path))
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), nil
}

// blobs gives the object of each file and symlink in a commit, by its path.
func (r Repo) blobs(ctx context.Context, commit string) (map[string]string, error) {
	entries, err := r.List(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]string, len(entries))
	for _, entry := range entries {
		// An entry is "MODE TYPE OBJECT\tPATH".
		metadata, path, _ := strings.Cut(entry, "\t")
		if _, object, isBlob := strings.Cut(metadata, " blob "); isBlob {
			blobs[path] = object
		}
	}
	return blobs, nil
}
