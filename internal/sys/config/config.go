// Package config reads the user's and the repository's settings, and knows
// where parley keeps its files.
package config

import (
	"bytes"
	"errors"
	"io/fs"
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
}

// Harness adds to a built-in harness, or defines a new one.
type Harness struct {
	Args        []string `toml:"args"`
	Interactive []string `toml:"interactive"`
	Ready       string   `toml:"ready"`
	Headless    []string `toml:"headless"`
}

// Load reads the user's settings. Having none is not an error.
func Load() (Config, error) {
	c := Config{Project: Project{Autonomy: 2, Spar: Spar{Partners: []string{"codex", "claude", "gemini"}}}}
	err := decode(File(), &c, &c.Project)
	return c, err
}

// InRepository lays the settings of the repository at root over c.
func (c Config) InRepository(root string) (Config, error) {
	err := decode(filepath.Join(root, ".parley", "config.toml"), &c.Project, &c.Project)
	return c, err
}

func decode(path string, into any, project *Project) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fault.New(fault.Usage, "%s:%d: unknown key %q", path, line, strings.Join(first.Key(), ".")).
			WithHint("the user's config takes hub, notify, autonomy, [spar] and [harness.NAME]; a repository's takes only autonomy and [spar]")
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return fault.New(fault.Usage, "%s:%d:%d: %w", path, line, column, err).WithHint("correct the file: it is TOML, saved as UTF-8")
	}
	if err != nil {
		return fault.New(fault.Usage, "%s: %w", path, err)
	}
	if project.Autonomy < 0 || project.Autonomy > 3 {
		return fault.New(fault.Usage, "%s: autonomy is %d", path, project.Autonomy).
			WithHint("use 0 (guardian), 1 (supervised), 2 (balanced) or 3 (unattended)")
	}
	return nil
}
