package masked

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/secret"
)

// Reason says why something was left out.
type Reason string

// The reasons.
const (
	SecretLike Reason = "secret-like"
	Submodule  Reason = "a repository of its own"
	TooLarge   Reason = "over 8 MiB"
	LinkOut    Reason = "a link to outside the copy"

	encrypted     Reason = "encrypted"
	hubFile       Reason = "parley's hub"
	hidden        Reason = "hidden, and not in a git checkout"
	unwatched     Reason = "git is told to ignore its changes"
	notAFile      Reason = "not a file"
	unreadable    Reason = "it cannot be read"
	unmaskable    Reason = "binary, and holds a key"
	notInCheckout Reason = "not in a git checkout"
	nothingToCopy Reason = "it has no file that may be copied"
)

func (c *Copy) loadDenials(ctx context.Context) error {
	dir := filepath.Join(c.Source, c.Subdirectory)
	session := harness.Reading{Dir: dir, MainCheckout: git.Identify(dir).Path()}
	for _, reader := range c.options.Readers {
		denials, err := reader.DenialsIn(ctx, c.Source, session)
		if err != nil {
			return err
		}
		c.denials = append(c.denials, denials)
	}
	return nil
}

// Withheld says which of these paths, from the root, no reader may see in any version, and why.
func (c *Copy) Withheld(ctx context.Context, paths []string) (map[string]Reason, error) {
	reasons := map[string]Reason{}
	for _, path := range paths {
		if reason := c.withheldByName(path); reason != "" {
			reasons[path] = reason
		}
	}
	if c.repo.Root == "" {
		return reasons, nil
	}
	secrets, err := c.repo.Encrypted(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, tree := range []string{c.options.Tree, c.options.Base} {
		if tree == "" {
			continue
		}
		more, err := c.repo.EncryptedIn(ctx, tree, filepath.Join(c.scratch, "index"), paths)
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, more...)
	}
	for _, path := range secrets {
		reasons[path] = encrypted
	}
	return reasons, nil
}

// WithheldFile is Withheld for a file that is named by its absolute path, and may be anywhere.
// The reason is empty if it may be shown.
func (c *Copy) WithheldFile(ctx context.Context, absolute string) (Reason, error) {
	target, _ := filepath.EvalSymlinks(absolute) // Reading it reports a path that does not resolve.
	var inside []string
	for _, path := range slices.DeleteFunc([]string{absolute, target}, func(path string) bool { return path == "" }) {
		if relative, isInside := below(c.Source, path); isInside {
			inside = append(inside, relative)
		} else if reason := c.withheldByName(path); reason != "" {
			return reason, nil
		}
	}
	reasons, err := c.Withheld(ctx, inside)
	if err != nil {
		return "", err
	}
	for _, path := range inside {
		if reasons[path] != "" {
			return reasons[path], nil
		}
	}
	return "", nil
}

// withheldByName takes a path from the root, or an absolute one outside it.
func (c *Copy) withheldByName(path string) Reason {
	switch {
	case secret.IsSuggestedByName(path):
		return SecretLike
	case slices.Contains([]string{"hub.db", "hub.db-wal", "hub.db-shm"}, filepath.Base(path)):
		return hubFile
	case c.isFolder && isHidden(path):
		return hidden
	}
	for i, denials := range c.denials {
		if denials.Match(path) {
			return Reason("denied by " + c.options.Readers[i].Title + "'s rules")
		}
	}
	return ""
}

func isHidden(path string) bool { return strings.Contains("/"+path, "/.") }
