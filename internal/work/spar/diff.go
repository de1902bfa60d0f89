package spar

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// diff gives as many whole files of the diff as fit in room bytes, once quoted.
func (r *review) diff(ctx context.Context, room int) (string, error) {
	cmd, err := r.diffCommand(ctx)
	if err != nil {
		return "", err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	filter := diffFilter{review: r, room: room}
	readErr := filter.readAll(stdout)
	// Wait comes before the check of readErr, so that git is always reaped.
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("git diff: %w", err)
	}
	if readErr != nil {
		return "", fmt.Errorf("git diff: %w", readErr)
	}
	return filter.kept.String(), nil
}

func (r *review) diffCommand(ctx context.Context) (*exec.Cmd, error) {
	args := []string{
		"-c", "core.quotePath=false",
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "--submodule=short",
	}
	if r.to != "" {
		return r.repo.Command(ctx, append(args, r.from, r.to, "--")...), nil
	}
	// New files are part of the work, so they are added to a copy of the index.
	repo, err := r.repo.Scratch(r.scratch)
	if err != nil {
		return nil, err
	}
	_, err = repo.Run(ctx, "add", "--intent-to-add", "--ignore-errors", "--no-warn-embedded-repo", "--", ".")
	// Git complains of a nested repository that has no commit, but adds everything else.
	if err != nil && !strings.Contains(err.Error(), "does not have a commit") {
		return nil, err
	}
	return repo.Command(ctx, append(args, r.from, "--")...), nil
}

// diffFilter quotes a diff, and drops each file that is secret-like or does not fit.
type diffFilter struct {
	review *review
	room   int
	kept   strings.Builder

	// These describe the file that is being read.
	name       string
	pending    strings.Builder
	skipReason string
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
	f.write("| " + piece)
}

// beginFile takes the rest of a header: the file's name, a space, the name again and a newline.
func (f *diffFilter) beginFile(names string) {
	nameLength := max(len(names)/2-1, 0)
	f.name = strings.Trim(names[:nameLength], `"`)
	f.skipReason = ""
	if secret.IsSuggestedByName(f.name) {
		f.skipReason = secretLike
	}
}

func (f *diffFilter) write(piece string) {
	if f.skipReason != "" {
		return
	}
	f.pending.WriteString(text.Clean(piece))
	if f.kept.Len()+f.pending.Len() > f.room {
		f.skipReason = "its diff is past the prompt's limit"
		f.review.diffIsPartial = true
	}
}

func (f *diffFilter) endFile() {
	if f.skipReason == "" {
		f.kept.WriteString(f.pending.String())
	} else {
		f.review.omit(f.name, f.skipReason)
	}
	f.pending.Reset()
}
