package masked

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/git"
)

// listTree lists the files of options.Tree.
func (c *Copy) listTree(ctx context.Context) ([]*file, error) {
	entries, err := c.repo.List(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", c.options.Tree)
	if err != nil {
		return nil, err
	}
	var files []*file
	for _, entry := range entries {
		details, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(details) // the mode, the type, the object and the size
		if len(fields) != 4 || !filepath.IsLocal(path) {
			return nil, fmt.Errorf("git ls-tree gave %q", entry)
		}
		f := &file{path: path, blob: fields[2], mode: 0o600}
		switch fields[0] {
		case "160000":
			f.reason = Submodule
		case "120000":
			f.mode = fs.ModeSymlink
		case "100755":
			f.mode = 0o700
		}
		if size, _ := strconv.Atoi(fields[3]); size > MaxFile { // A submodule has no size.
			f.reason = TooLarge
		}
		files = append(files, f)
	}
	return files, nil
}

// writeBlobs copies files as git stores them, so that no filter decrypts or downloads anything.
func (c *Copy) writeBlobs(ctx context.Context, files []*file) error {
	var request strings.Builder
	for _, f := range files {
		request.WriteString(f.blob + "\n")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := c.repo.Command(ctx, "cat-file", "--buffer", "--batch=%(objectsize)")
	cmd.Stdin = strings.NewReader(request.String())
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := c.readBlobs(bufio.NewReader(stdout), files); err != nil {
		cancel()
		_ = git.Wait(cmd) // It fails for having been stopped.
		return err
	}
	return git.Wait(cmd)
}

func (c *Copy) readBlobs(blobs *bufio.Reader, files []*file) error {
	for _, f := range files {
		var size int
		if _, err := fmt.Fscanln(blobs, &size); err != nil {
			return fmt.Errorf("git cat-file: %s: %w", f.path, err)
		}
		content := make([]byte, size+1) // A newline follows it.
		if _, err := io.ReadFull(blobs, content); err != nil {
			return fmt.Errorf("git cat-file: %s: %w", f.path, err)
		}
		if err := c.write(f, string(content[:size])); err != nil {
			return err
		}
	}
	return nil
}
