package land

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"

	"github.com/parley/parley/internal/lists"
)

// Settings are the rules for landing on one tip of the target.
type Settings struct {
	Tip string
	// Checks are the repository's, and then those of the Options.
	Checks  []string
	Setup   string
	Protect []string
	// NeedsApproval is set at autonomy 0 and 1.
	NeedsApproval bool

	spar config.Spar
	// tree is Tip's.
	tree string
}

// Settings reads them from the target's tip, and never from a working tree.
func (t *Target) Settings(ctx context.Context) (Settings, error) {
	tip, err := t.Tip(ctx)
	if err != nil {
		return Settings{}, err
	}
	tree, err := t.treeOf(ctx, tip)
	if err != nil {
		return Settings{}, err
	}
	read, err := t.configIn(ctx, tree, t.Branch)
	if err != nil {
		return Settings{}, err
	}
	return Settings{
		Tip:           tip,
		Checks:        lists.Union(read.Land.Checks, t.options.Checks),
		Setup:         read.Land.Setup,
		Protect:       read.Land.Protect,
		NeedsApproval: read.Autonomy <= 1,
		spar:          read.Spar,
		tree:          tree,
	}, nil
}

// configIn gives the user's settings with those of a tree, which is a branch's. It follows no link,
// which would lead to a file that is not protected.
func (t *Target) configIn(ctx context.Context, tree, branch string) (config.Config, error) {
	entries, err := t.Repo.List(ctx, "ls-tree", "-z", "-t", "--full-tree", tree, "--", path.Dir(config.RepositoryFile), config.RepositoryFile)
	if err != nil {
		return config.Config{}, err
	}
	var content bytes.Buffer
	for _, entry := range entries {
		// An entry is "MODE TYPE OBJECT\tPATH".
		metadata, name, _ := strings.Cut(entry, "\t")
		switch {
		case name == config.RepositoryFile && strings.HasPrefix(metadata, "100"):
			err = t.Repo.CopyBlob(ctx, &content, tree, name)
		case name == config.RepositoryFile || !strings.Contains(metadata, " tree "):
			err = fault.New(fault.Usage, "%s:%s is a link or the like, and the settings have to be a file in a directory", branch, name)
		}
		if err != nil {
			return config.Config{}, err
		}
	}
	return t.service.Config.WithRepositoryFile(branch+":"+config.RepositoryFile, content.Bytes())
}

// RequireCheck refuses work that has no check from any source, unless the Options allow that.
func (t *Target) RequireCheck(s Settings, own []string) error {
	if t.options.NoCheck || len(s.Checks) > 0 || len(own) > 0 {
		return nil
	}
	return fault.New(fault.Refused, "there is no check to run before landing on %s", t.Branch).
		WithHint("give --check 'COMMAND'; or commit a [land] table with checks = [\"COMMAND\"] in %s on %s; a person may choose --no-check",
			config.RepositoryFile, t.Branch)
}
