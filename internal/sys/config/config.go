// Package config reads the user's and the repository's settings, and knows
// where parley keeps its files.
package config

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Config is the user's settings.
type Config struct {
	Hub string `toml:"hub"`
	// Notify is run for new owner mail, with a summary as one more argument.
	Notify []string `toml:"notify"`
	// NotifyAfter is how long an item waits before the phone is told of it.
	NotifyAfter Duration           `toml:"notify_after"`
	Harness     map[string]Harness `toml:"harness"`
	Project
	// Land is set only by a repository.
	Land Land `toml:"-"`
}

// Project is the part of the settings that a repository may set too. Nothing
// in it is a program or a flag.
type Project struct {
	Autonomy int  `toml:"autonomy"`
	Spar     Spar `toml:"spar"`
}

// Spar chooses sparring partners.
type Spar struct {
	Partners []string          `toml:"partners"`
	Models   map[string]string `toml:"models"`
	// IsExclusive is set if Partners is a repository's list. No other harness may then get its code.
	IsExclusive bool `toml:"-"`
}

// Harness adds to a built-in harness, or defines a new one.
type Harness struct {
	Args        []string `toml:"args"`
	Interactive []string `toml:"interactive"`
	Ready       string   `toml:"ready"`
	Headless    []string `toml:"headless"`
}

// The range and default of Project.Autonomy.
const (
	minAutonomy     = 0
	defaultAutonomy = 2
	maxAutonomy     = 3
)

// Load reads the user's settings. A missing file is not an error.
func Load() (Config, error) {
	c := Config{NotifyAfter: defaultNotifyAfter, Project: Project{
		Autonomy: defaultAutonomy,
		Spar:     Spar{Partners: []string{"codex", "claude", "gemini"}},
	}}
	content, err := readIfPresent(File())
	if err != nil {
		return c, err
	}
	if err := decode(File(), content, &c); err != nil {
		return c, err
	}
	return c, c.Project.validate(File())
}

// InRepository returns c, overridden by the settings of the repository at root. A
// repository may lower the autonomy, and never raise it.
func (c Config) InRepository(root string) (Config, error) {
	path := filepath.Join(root, RepositoryFile)
	content, err := readIfPresent(path)
	if err != nil {
		return c, err
	}
	return c.WithRepositoryFile(path, content)
}

// WithRepositoryFile is InRepository for a file that has been read. Errors call it path.
func (c Config) WithRepositoryFile(path string, content []byte) (Config, error) {
	// The decoder writes into these, and the caller's Config must not change.
	usersPartners := c.Spar.Partners
	c.Spar.Partners = nil
	c.Spar.Models = maps.Clone(c.Spar.Models)

	usersAutonomy := c.Autonomy
	file := repositorySettings{Project: c.Project}
	if err := decode(path, content, &file); err != nil {
		return c, err
	}
	if err := file.Land.validate(path); err != nil {
		return c, err
	}
	c.Project = file.Project
	c.Land = file.Land
	c.Spar.IsExclusive = c.Spar.Partners != nil
	if !c.Spar.IsExclusive {
		c.Spar.Partners = usersPartners
	}
	if err := c.Project.validate(path); err != nil {
		return c, err
	}
	c.Autonomy = min(c.Autonomy, usersAutonomy)
	return c, nil
}

func readIfPresent(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// decode reads a TOML file's content over the values in settings.
func decode(path string, content []byte, settings any) error {
	if len(content) == 0 {
		return nil
	}
	content = bytes.TrimPrefix(content, []byte(text.ByteOrderMark))
	decoder := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields()
	if err := decoder.Decode(settings); err != nil {
		return describeDecodeError(path, err)
	}
	return nil
}

func describeDecodeError(path string, err error) error {
	if unknownErr, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknownErr.Errors[0]
		line, _ := first.Position()
		return fault.New(fault.Usage, "%s:%d: unknown key %q", path, line, strings.Join(first.Key(), ".")).
			WithHint("the user's config takes hub, notify, notify_after, autonomy, [spar] and [harness.NAME]; " +
				"a repository's takes autonomy, [spar] and [land]")
	}
	if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntaxErr.Position()
		return fault.New(fault.Usage, "%s:%d:%d: %w", path, line, column, err).WithHint("correct the file: it is TOML, saved as UTF-8")
	}
	return fault.New(fault.Usage, "%s: %w", path, err)
}

// validate checks the settings that were read from path.
func (p Project) validate(path string) error {
	if p.Autonomy < minAutonomy || p.Autonomy > maxAutonomy {
		return fault.New(fault.Usage, "%s: autonomy is %d, which is not a level", path, p.Autonomy).
			WithHint("use 0 (guardian), 1 (supervised), 2 (balanced) or 3 (unattended)")
	}
	return nil
}
