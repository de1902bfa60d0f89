package masked

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrChanged is ReadFile's error for a file that is no longer as parley wrote it.
var ErrChanged = errors.New("the file was changed in the copy during the review")

var errOutside = errors.New("the path leads out of the copy")

// manifest lists what was written to a copy, by path from the root.
type manifest struct {
	// seed is random and secret, so a reader cannot make other content with the same digest.
	seed    maphash.Seed
	digests map[string]uint64
	// links has the path that each link led to.
	links map[string]string
}

func newManifest() manifest {
	return manifest{seed: maphash.MakeSeed(), digests: map[string]uint64{}, links: map[string]string{}}
}

// digestOf is never zero.
func (m manifest) digestOf(content string) uint64 { return maphash.String(m.seed, content) | 1 }

// resolve follows the links of a clean path as they were when the copy was made.
func (m manifest) resolve(path string) string {
	resolved := ""
	for name := range strings.SplitSeq(path, "/") {
		resolved = filepath.Join(resolved, name)
		resolved = cmp.Or(m.links[resolved], resolved)
	}
	return resolved
}

// record adds a file to the manifest, if it is in the copy.
func (c *Copy) record(f *file) {
	if f.digest != 0 {
		c.written.digests[f.path] = f.digest
	}
	if !f.isLink() || f.reason != "" {
		return
	}
	target, _ := filepath.EvalSymlinks(filepath.Join(c.Root, f.path)) // It is empty on failure.
	if relative, isInside := below(c.Root, target); isInside {
		c.written.links[f.path] = relative
	}
}

// ReadFile gives a file as parley wrote it to the copy, or else an error. A file that a reader
// has added does not exist, and one that it has changed or removed gives ErrChanged.
func (c *Copy) ReadFile(path string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", errOutside
	}
	path = c.written.resolve(filepath.Clean(path))
	digest, wasWritten := c.written.digests[path]
	if !wasWritten {
		return "", fs.ErrNotExist
	}
	content, err := readRegular(filepath.Join(c.Root, path))
	if err != nil || c.written.digestOf(content) != digest {
		return "", ErrChanged
	}
	return content, nil
}

// readRegular does not wait for a pipe, or follow a link, that has taken a file's place.
func readRegular(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	// A pipe has no size. Masking can make a file somewhat longer than MaxFile.
	content, err := io.ReadAll(io.LimitReader(file, min(info.Size(), 2*MaxFile)))
	return string(content), err
}
