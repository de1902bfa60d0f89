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
)

// Config is the user's settings.
type Config struct {
	Hub string `toml:"hub"`
	// Notify is run for new owner mail, with a summary as one more argument.
	Notify  []string           `toml:"notify"`
	Harness map[string]Harness `toml:"harness"`
	Project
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
	c := Config{Project: Project{
		Autonomy: defaultAutonomy,
		Spar:     Spar{Partners: []string{"codex", "claude", "gemini"}},
	}}
	if err := decodeFile(File(), &c); err != nil {
		return c, err
	}
	return c, c.Project.validate(File())
}

// InRepository returns c, overridden by the settings of the repository at root. A
// repository may lower the autonomy, and never raise it.
func (c Config) InRepository(root string) (Config, error) {
	// The decoder writes into these, and the caller's Config must not change.
	usersPartners := c.Spar.Partners
	c.Spar.Partners = nil
	c.Spar.Models = maps.Clone(c.Spar.Models)

	usersAutonomy := c.Autonomy
	path := filepath.Join(root, ".parley", "config.toml")
	if err := decodeFile(path, &c.Project); err != nil {
		return c, err
	}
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

// decodeFile reads a TOML file over the values in settings, if the file exists.
func decodeFile(path string, settings any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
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
			WithHint("the user's config takes hub, notify, autonomy, [spar] and [harness.NAME]; a repository's takes only autonomy and [spar]")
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
		return fault.New(fault.Usage, "%s: autonomy is %d", path, p.Autonomy).
			WithHint("use 0 (guardian), 1 (supervised), 2 (balanced) or 3 (unattended)")
	}
	return nil
}
