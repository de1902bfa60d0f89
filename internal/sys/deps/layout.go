package deps

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
)

// Layout is what shows that a file in a tool's directory is the tool's own work. Where the file
// lies and when it was written do not show that.
type Layout struct {
	// Generated are patterns for how the paths end that only the tool writes.
	Generated []string `json:"generated,omitempty"`
	// Checksums has the SHA-256 that an installer recorded for each file, in hexadecimal.
	Checksums map[string]string `json:"checksums,omitempty"`
}

// LayoutOf describes a directory that KindOf recognises.
func LayoutOf(dir string) (layout Layout, recognised bool) {
	t := toolOf(dir)
	if t.kind == Unrecognised {
		return Layout{}, false
	}
	layout = Layout{Generated: slices.Concat(t.generated, generatedAnywhere), Checksums: map[string]string{}}
	for _, distribution := range files.Glob(dir, Distributions, "*/"+Distributions) {
		site := strings.TrimPrefix(filepath.Dir(distribution), filepath.Clean(dir)+"/")
		for file, checksum := range Recorded(distribution) {
			layout.Checksums[path.Join(site, file)] = checksum
		}
	}
	return layout, true
}

// IsGenerated reports whether only the tool writes at this path, which ends inside its directory.
func (l Layout) IsGenerated(file string) bool {
	names := strings.Split(file, "/")
	return slices.ContainsFunc(l.Generated, func(pattern string) bool {
		start := max(len(names)-1-strings.Count(pattern, "/"), 0)
		matches, _ := path.Match(pattern, strings.Join(names[start:], "/")) // A malformed pattern matches nothing.
		return matches
	})
}

// Distributions is the pattern for the directories that describe a Python environment's packages.
const Distributions = "lib/*/site-packages/*.dist-info"

// Recorded gives the files of a Python distribution, from its site-packages. Each has its SHA-256
// in hexadecimal, if the installer recorded that.
func Recorded(distribution string) map[string]string {
	record, err := os.Open(filepath.Join(distribution, "RECORD"))
	if err != nil {
		return nil
	}
	defer record.Close()
	rows := csv.NewReader(record)
	rows.FieldsPerRecord = -1
	rows.LazyQuotes = true
	checksums := map[string]string{}
	for {
		row, err := rows.Read()
		if err != nil {
			return checksums
		}
		checksums[row[0]] = ""
		if len(row) > 1 {
			sum, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(row[1], "sha256=")) // A damaged one matches no file.
			checksums[row[0]] = hex.EncodeToString(sum)
		}
	}
}

// Checksum gives a file's, in the form of Recorded.
func Checksum(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// compiledStarts begin an ELF, Mach-O, universal or class, Windows, ar, WebAssembly or BEAM file, or one of rustc's.
var compiledStarts = []string{
	"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "!<arch>\n", "\x00asm", "FOR1\x00", "RSIC", "rust\x00",
}

// IsCompiled recognises what a compiler or a linker writes.
func IsCompiled(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8)) // What cannot be read is not recognised.
	return slices.ContainsFunc(compiledStarts, func(mark string) bool { return strings.HasPrefix(string(start), mark) })
}
