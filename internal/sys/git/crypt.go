package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/text"
)

const (
	// cryptKeysDir is where, in a checkout's own git directory, git-crypt looks for its keys.
	cryptKeysDir = "git-crypt/keys"
	// keyChecksumsFile, in an adminDir, tells the keys that were copied in from any made there.
	keyChecksumsFile = "parley-keys"
	// cryptFilter is the filter of git-crypt's default key, and begins the name of any other's.
	cryptFilter = "git-crypt"
	// cryptHeader begins each file that git-crypt has encrypted.
	cryptHeader = "\x00GITCRYPT\x00"
)

// cryptKeyName matches the names that git-crypt allows. A name goes into a shell command,
// and a sandboxed agent can write its worktree's git directory.
var cryptKeyName = text.Pattern(`^[A-Za-z0-9_-]+$`)

// cryptKey is the path of one of git-crypt's keys. Each checkout has its own keys, but all
// share the config that holds their filters, and git-crypt lock in any of them removes those.
type cryptKey string

// setting is one entry of git's config.
type setting struct{ key, value string }

func cryptKeysIn(gitDir string) (keys []cryptKey) {
	dir := filepath.Join(gitDir, cryptKeysDir)
	entries, _ := os.ReadDir(dir) // Most repositories have none.
	for _, entry := range entries {
		if cryptKeyName().MatchString(entry.Name()) {
			keys = append(keys, cryptKey(filepath.Join(dir, entry.Name())))
		}
	}
	return keys
}

func (k cryptKey) name() string { return filepath.Base(string(k)) }

func (k cryptKey) filter() string {
	if k.name() == "default" {
		return cryptFilter
	}
	return cryptFilter + "-" + k.name()
}

// settings are those that git-crypt unlock writes for the key.
func (k cryptKey) settings() []setting {
	option := ""
	if k.filter() != cryptFilter {
		option = " --key-name=" + k.name()
	}
	return []setting{
		{"filter." + k.filter() + ".required", "true"},
		{"filter." + k.filter() + ".smudge", "git-crypt smudge" + option},
		{"diff." + k.filter() + ".textconv", "git-crypt diff" + option},
		{"filter." + k.filter() + ".clean", "git-crypt clean" + option},
	}
}

// hasFilter reports whether git has a program for a filter. Without one it stores a file as it is.
func (r Repo) hasFilter(ctx context.Context, name string) bool {
	return slices.ContainsFunc([]string{"clean", "process"}, func(kind string) bool {
		program, err := r.Run(ctx, "config", "--get", "filter."+name+"."+kind)
		return err == nil && program != ""
	})
}

// unlockedKeys lists the keys that a new worktree of r can use.
func (r Repo) unlockedKeys(ctx context.Context) []cryptKey {
	keys := cryptKeysIn(r.Dir)
	if len(keys) == 0 {
		keys = cryptKeysIn(r.Common)
	}
	return slices.DeleteFunc(keys, func(k cryptKey) bool { return !r.hasFilter(ctx, k.filter()) })
}

// copyCryptKeys makes copies and not links, as git-crypt unlock would write through a link.
func (r Repo) copyCryptKeys(keys []cryptKey) error {
	if len(keys) == 0 {
		return nil
	}
	dir := filepath.Join(r.Dir, cryptKeysDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	var checksums []string
	for _, key := range keys {
		if err := copyContent(string(key), filepath.Join(dir, key.name()), 0o600); err != nil {
			return err
		}
		checksums = append(checksums, checksum(string(key)))
	}
	return os.WriteFile(filepath.Join(r.Dir, keyChecksumsFile), []byte(strings.Join(checksums, "\n")), 0o600)
}

// WithCryptFilters is r with the filter put back for each key whose filter has left the config.
// The files are still decrypted, and git would see them as changed and store the plaintext.
func (r Repo) WithCryptFilters(ctx context.Context) Repo {
	var overrides []setting
	for _, key := range cryptKeysIn(r.Dir) {
		if !r.hasFilter(ctx, key.filter()) {
			overrides = append(overrides, key.settings()...)
		}
	}
	// A worktree that has been locked holds ciphertext, and a filter would only fail there.
	for _, key := range r.lockedKeys() {
		filter := "filter." + key.filter()
		overrides = append(overrides,
			setting{key: filter + ".required", value: "false"},
			setting{key: filter + ".smudge", value: ""},
			setting{key: filter + ".clean", value: ""})
	}
	return r.withSettings(overrides)
}

// withSettings is r with more config for its commands, after any that the environment has.
func (r Repo) withSettings(settings []setting) Repo {
	count, _ := strconv.Atoi(r.baseEnv().Get("GIT_CONFIG_COUNT")) // It is seldom set.
	for _, variable := range r.env {
		if earlier, ok := strings.CutPrefix(variable, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(earlier) // It was written below.
		}
	}
	for _, s := range settings {
		n := strconv.Itoa(count)
		count++
		r = r.With("GIT_CONFIG_KEY_"+n+"="+s.key, "GIT_CONFIG_VALUE_"+n+"="+s.value, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	}
	return r
}

// lockedKeys lists the main checkout's keys that are gone from a worktree that had its own.
func (r Repo) lockedKeys() []cryptKey {
	own := filepath.Join(r.Dir, cryptKeysDir)
	if !exists(own) {
		return nil
	}
	return slices.DeleteFunc(cryptKeysIn(r.Common), func(key cryptKey) bool {
		return exists(filepath.Join(own, key.name()))
	})
}

// RestoreCryptFilters puts back the filters of the main checkout's keys, if a lock in a
// worktree has removed them, and names them. A main checkout that is locked has no keys.
func (w Worktree) RestoreCryptFilters(ctx context.Context) (restored []string, err error) {
	main := w.mainRepo()
	for _, key := range cryptKeysIn(w.Common) {
		if main.hasFilter(ctx, key.filter()) {
			continue
		}
		for _, s := range key.settings() {
			if _, err := main.Run(ctx, "config", "--local", s.key, s.value); err != nil {
				return restored, err
			}
		}
		restored = append(restored, key.filter())
	}
	return restored, nil
}
