package review

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// Reader is a harness that may be asked about the work, with its model.
type Reader struct {
	Harness harness.Harness
	Tuning  harness.Tuning
	// ownCopy, if set, is where it works in place of the review's copy.
	ownCopy *masked.Copy
}

// SettingsIn gives the settings for a review of the work in dir. Links are followed first, as git
// follows them, so that the settings are those of the repository that is copied. A worktree that has
// no spar.partners, such as one of an older branch, is held to the main checkout's.
func SettingsIn(userSettings config.Config, dir string) (config.Config, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return config.Config{}, err
	}
	settings, err := userSettings.InRepository(config.Workspace(resolved))
	mainCheckout := git.Identify(resolved).Path()
	if err != nil || settings.Spar.IsExclusive || mainCheckout == "" {
		return settings, err
	}
	inMain, err := userSettings.InRepository(mainCheckout)
	if err != nil {
		return config.Config{}, err
	}
	settings.Spar.Partners = inMain.Spar.Partners
	settings.Spar.IsExclusive = inMain.Spar.IsExclusive
	return settings, nil
}

// FindReader finds a harness, and checks that it can run headless and that the repository allows
// it. An empty model means the one in the settings.
func FindReader(settings config.Config, name, model string) (Reader, error) {
	if err := checkAllowed(settings, name, "this repository"); err != nil {
		return Reader{}, err
	}
	h, err := harness.Find(settings, name)
	if err != nil {
		return Reader{}, err
	}
	if err := headless.CheckReader(h); err != nil {
		return Reader{}, err
	}
	reader := Reader{Harness: h, Tuning: harness.Tuning{Model: cmp.Or(model, settings.Spar.Models[h.Name])}}
	if err := reader.Tuning.Check(); err != nil {
		return Reader{}, err
	}
	return reader, nil
}

func checkAllowed(settings config.Config, name, repository string) error {
	if !settings.Spar.IsExclusive || isListed(settings, name) {
		return nil
	}
	return fault.New(fault.Refused, "%s's spar.partners does not list %s, so its code does not go there", repository, name).
		WithHint("name a harness that .parley/config.toml lists: %s", text.Line(strings.Join(settings.Spar.Partners, ", "), 200))
}

// checkPassedFiles holds each passed file to the spar.partners of the repository that it is in,
// which may not be the caller's.
func checkPassedFiles(subject Subject, readers []Reader) error {
	for _, name := range slices.Concat(subject.Files, []string{subject.ContextFile}) {
		target, err := filepath.EvalSymlinks(subject.absolute(name))
		if name == "" || err != nil { // Reading it reports a path that does not resolve.
			continue
		}
		root := config.Workspace(filepath.Dir(target))
		settings, err := SettingsIn(config.Config{}, root)
		if err != nil {
			return err
		}
		for _, reader := range readers {
			if err := checkAllowed(settings, reader.Harness.Name, text.Line(root, 300)); err != nil {
				return err
			}
		}
	}
	return nil
}

// isListed reports whether spar.partners names a harness.
func isListed(settings config.Config, name string) bool {
	return slices.ContainsFunc(settings.Spar.Partners, func(listed string) bool { return harness.ShortName(listed) == name })
}

// Installed gives the short name of each of these harnesses that can be a reader on this machine,
// once. A repository's list may well name one that only another member of the team has.
func Installed(settings config.Config, names []string) []string {
	var installed []string
	for _, name := range names {
		h, err := harness.Find(settings, name)
		if err == nil && headless.CheckReader(h) == nil && !slices.Contains(installed, h.Name) {
			installed = append(installed, h.Name)
		}
	}
	return installed
}
