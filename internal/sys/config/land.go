package config

import (
	"path"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// RepositoryFile holds a repository's settings, from its root.
const RepositoryFile = ".parley/config.toml"

// repositorySettings is what RepositoryFile may hold.
type repositorySettings struct {
	Project
	Land Land `toml:"land"`
}

// Land says what work has to pass before it reaches a branch.
type Land struct {
	// Checks are lines for the shell, which run in order.
	Checks []string `toml:"checks"`
	// Setup is a line for the shell, which prepares a new checkout.
	Setup string `toml:"setup"`
	// Protect has patterns for the paths that change only with a person's approval.
	Protect []string `toml:"protect"`
}

func (l Land) validate(file string) error {
	if slices.ContainsFunc(l.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }) {
		return fault.New(fault.Usage, "%s: land.checks has an empty command", file)
	}
	for _, pattern := range l.Protect {
		_, err := path.Match(pattern, "")
		isUnsupported := strings.HasPrefix(pattern, "!") || strings.ContainsAny(pattern, "{}")
		if err != nil || isUnsupported || strings.Trim(pattern, "./ ") == "" {
			return fault.New(fault.Usage, "%s: land.protect has %q, which is not a pattern", file, pattern).
				WithHint("write each as a path, with *, ?, [a-z] or **")
		}
	}
	return nil
}
