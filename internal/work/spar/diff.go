package spar

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

// diff gives as many whole files of the diff as fit in room bytes, once quoted.
func (r *review) diff(ctx context.Context, room int) (string, error) {
	repo, sides := r.repo, []string{r.from, r.to}
	if r.to == "" { // New files are part of the work.
		var err error
		if repo, err = r.repo.Scratch(r.scratch); err == nil {
			_, err = repo.Run(ctx, "add", "--intent-to-add", "--ignore-errors", "--no-warn-embedded-repo", "--", ".")
		}
		if sides = sides[:1]; err != nil && !strings.Contains(err.Error(), "does not have a commit") {
			return "", err
		}
	}
	cmd := repo.Command(ctx, slices.Concat([]string{
		"-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "--submodule=short",
	}, sides, []string{"--"})...)
	stdout, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return "", err
	}
	var kept, piece bytes.Buffer
	name, skip := "", ""
	flush := func() {
		if skip == "" {
			kept.Write(piece.Bytes())
		} else {
			r.omit(name, skip)
		}
		piece.Reset()
	}
	lines := bufio.NewReaderSize(stdout, 64<<10)
	for atStart := true; err == nil || errors.Is(err, bufio.ErrBufferFull); atStart = err == nil {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if header, ok := bytes.CutPrefix(line, []byte("diff --git ")); ok && atStart {
			flush()
			// The header is the name twice.
			if name, skip = strings.Trim(string(header[:max(len(header)/2-1, 0)]), `"`), ""; isSecret(name) {
				skip = "secret-like"
			}
		}
		if skip == "" && atStart && len(line) > 0 {
			piece.WriteString("| ")
		}
		if skip == "" {
			if piece.WriteString(text.Clean(string(line))); kept.Len()+piece.Len() > room {
				skip, r.cut = "its diff is past the prompt's limit", true
			}
		}
	}
	flush()
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("git diff: %w", err)
	}
	return kept.String(), nil
}
