package deps

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

var npmCacheSetting = text.Pattern(`(?m)^\s*cache\s*=\s*["']?([^"'\r\n]*[^"'\s])`)

// NpmCache is the directory in which npm keeps the archives that it has installed in a project.
func NpmCache(project string) string {
	home := os.Getenv("HOME")
	dir := cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"))
	for _, settings := range []string{project, home} {
		if match := npmCacheSetting().FindStringSubmatch(files.ReadLine(filepath.Join(settings, ".npmrc"))); match != nil {
			dir = cmp.Or(dir, os.ExpandEnv(match[1]))
		}
	}
	if rest, isInHome := strings.CutPrefix(cmp.Or(dir, "~/.npm"), "~/"); isInHome {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(project, dir)
}

// NpmArchive finds a package in the cache by a lockfile's integrity field. It gives nothing if that is not there.
func NpmArchive(cache, integrity string) string {
	for hash := range strings.FieldsSeq(integrity) {
		algorithm, encoded, _ := strings.Cut(hash, "-")
		sum, err := base64.StdEncoding.DecodeString(encoded)
		name := hex.EncodeToString(sum)
		if err != nil || len(name) <= 4 {
			continue
		}
		if archive := filepath.Join(cache, "_cacache/content-v2", algorithm, name[:2], name[2:4], name[4:]); files.Exists(archive) {
			return archive
		}
	}
	return ""
}

// NpmChecksums has an entry for each file that npm unpacks from an archive, for IsNpmFile.
func NpmChecksums(archive string) (map[string]string, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	checksums := map[string]string{}
	hasNpmignore := map[string]bool{}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return checksums, nil
		}
		if err != nil {
			return nil, err
		}
		_, name, _ := strings.Cut(header.Name, "/")
		name = path.Clean(name)
		dir, base := path.Split(name)
		if header.Typeflag != tar.TypeReg || name == "." || !filepath.IsLocal(name) || base == ".gitignore" && hasNpmignore[dir] {
			continue
		}
		hasNpmignore[dir] = hasNpmignore[dir] || base == ".npmignore"
		if base == ".gitignore" {
			name = dir + ".npmignore"
		}
		checksums[name], err = npmChecksum(entries)
		if err != nil {
			return nil, err
		}
	}
}

// IsNpmFile reports whether a file is as npm unpacked it.
func IsNpmFile(name, checksum string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	actual, err := npmChecksum(file)
	return err == nil && actual == checksum
}

// npmChecksum disregards a carriage return at the end of a #! line, which npm removes from a program.
func npmChecksum(content io.Reader) (string, error) {
	buffered := bufio.NewReader(content)
	line, err := buffered.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return "", err
	}
	if bytes.HasPrefix(line, []byte("#!")) {
		line = bytes.Replace(line, []byte("\r\n"), []byte("\n"), 1)
	}
	hash := sha256.New()
	hash.Write(line)
	_, err = buffered.WriteTo(hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}
