package commit

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

func setOf[T comparable](items []T) map[T]bool {
	set := map[T]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}

// exists follows no symlink.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readLine gives the content of a one-line file, or nothing if the file cannot be read.
func readLine(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(content))
}

func removeIfPresent(path string) error {
	err := os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
