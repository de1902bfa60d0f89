package secret

import (
	"path"
	"slices"
	"strings"
)

// Parts of file names, in lower case. Extensions are without their dot.
var (
	publicExtensions = []string{"example", "sample", "template", "pub"}
	keyExtensions    = []string{
		"env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfvars",
		"netrc", "npmrc", "pypirc", "pgpass", "htpasswd", "git-credentials",
	}
	keyPrefixes    = []string{".env", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	keyDirs        = []string{".ssh", ".aws", ".gnupg", ".kube"}
	dataExtensions = []string{
		"json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt", "xml", "properties",
		"bak", "backup", "old", "orig", "local", "dev", "prod", "production", "staging",
	}
	secretWords = []string{"secret", "secrets", "credentials", "kubeconfig"}
	secretDirs  = []string{"secrets", ".secrets"}
)

// fileName is a path in lower case, taken apart.
type fileName struct {
	dirs      []string
	base      string
	extension string
}

// IsSuggestedByName reports whether a file's name suggests that it holds a key. A word such as "secret"
// counts only in the name of a data file, so that secret.go and key.test.ts stay in.
func IsSuggestedByName(filePath string) bool {
	dir, base := path.Split(strings.ToLower(filePath))
	name := fileName{dirs: strings.Split(dir, "/"), base: base, extension: strings.TrimPrefix(path.Ext(base), ".")}
	if slices.Contains(publicExtensions, name.extension) {
		return false
	}
	return name.isKeyFile() || (name.isDataFile() && name.mentionsSecret())
}

func (n fileName) isKeyFile() bool {
	return slices.Contains(keyExtensions, n.extension) ||
		slices.ContainsFunc(keyPrefixes, func(prefix string) bool { return strings.HasPrefix(n.base, prefix) }) ||
		strings.Contains(n.base, ".tfstate") ||
		overlap(n.dirs, keyDirs)
}

func (n fileName) isDataFile() bool {
	isDotfile := n.base == "."+n.extension
	return n.extension == "" || isDotfile || slices.Contains(dataExtensions, n.extension)
}

func (n fileName) mentionsSecret() bool {
	extensions := strings.Split(n.base, ".")[1:]
	words := strings.FieldsFunc(n.base, func(r rune) bool { return strings.ContainsRune("._-", r) })
	return overlap(n.dirs, secretDirs) ||
		overlap(extensions, keyExtensions) ||
		overlap(words, secretWords) ||
		strings.HasPrefix(n.base, "service-account")
}

// overlap reports whether two lists have an element in common.
func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(element string) bool { return slices.Contains(b, element) })
}
