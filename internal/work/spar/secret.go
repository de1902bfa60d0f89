package spar

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Parts of names, without their dots. A word counts only in a file of data, so that
// secret.go and key.test.ts stay in.
var (
	keyExtensions = []string{
		"env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfvars",
		"netrc", "npmrc", "pypirc", "pgpass", "htpasswd", "git-credentials",
	}
	keyWords    = []string{"secret", "secrets", "credentials", "kubeconfig"}
	keyPrefixes = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	dataFormats = []string{
		"json", "yaml", "yml", "toml", "ini", "cfg", "conf", "txt", "xml", "properties",
		"bak", "backup", "old", "orig", "local", "dev", "prod", "production", "staging",
	}
)

// isSecret reports whether a file's name suggests that it holds a key.
func isSecret(name string) bool {
	name = strings.ToLower(name)
	dir, base := path.Split("/" + name)
	extension := strings.TrimPrefix(path.Ext(base), ".")
	under := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(d string) bool { return strings.Contains(dir, "/"+d+"/") })
	}
	anyOf := func(parts, list []string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(list, part) })
	}
	switch {
	case slices.Contains([]string{"example", "sample", "template", "pub"}, extension):
		return false
	case strings.HasPrefix(base, ".env"), strings.HasPrefix(base, ".dev.vars"), slices.Contains(keyExtensions, extension), under(".ssh", ".aws", ".gnupg", ".kube"):
		return true
	case strings.Contains(base, ".tfstate"), slices.ContainsFunc(keyPrefixes, func(prefix string) bool { return strings.HasPrefix(base, prefix) }):
		return true
	case extension != "" && "."+extension != base && !slices.Contains(dataFormats, extension):
		return false
	}
	return under("secrets", ".secrets") || anyOf(strings.Split(base, ".")[1:], keyExtensions) ||
		anyOf(strings.FieldsFunc(base, func(r rune) bool { return strings.ContainsRune("._-", r) }), keyWords) || strings.HasPrefix(base, "service-account")
}

// keyForms are the keys that can be told by their shape. Each begins with a
// literal, which keeps the search of a long prompt fast.
var keyForms = []string{
	`-----BEGIN [A-Z ]*PRIVATE KEY(?s:.{0,200}?)(?:[A-Za-z0-9+/=]{40,}[^A-Za-z0-9/=]{0,24})+[A-Za-z0-9+/=]{0,39}`,
	`sk-[A-Za-z0-9_-]{24,}`, `k_live_[A-Za-z0-9]{16,}`, `AKIA[A-Z0-9]{16}`, `ASIA[A-Z0-9]{16}`, `AIza[A-Za-z0-9_-]{35}`,
	`gh[pousr]_[A-Za-z0-9]{30,}`, `github_pat_[A-Za-z0-9_]{30,}`, `glpat-[A-Za-z0-9_-]{20,}`, `npm_[A-Za-z0-9]{36}`, `hf_[A-Za-z0-9]{30,}`,
	`xox[abprs]-[A-Za-z0-9-]{16,}`, `eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+`, `://[^/\s:@]+:[^/\s@]{4,}@`,
}

// isWords reports whether what looks like a key is the end of a long name, such as
// task-runner-v2-for-nightly-builds.
func isWords(key string) bool {
	words := strings.FieldsFunc(key, func(r rune) bool { return r == '-' || r == '_' })
	return !strings.HasPrefix(key, "://") && key == strings.ToLower(key) && !slices.ContainsFunc(words, func(word string) bool {
		return len(word) > 8 && strings.ContainsAny(word, "0123456789")
	})
}

// mask hides the keys in a prompt, and counts them.
func mask(prompt string) (masked string, n int) {
	for _, form := range keyForms {
		if !strings.Contains(prompt, form[:2]) {
			continue
		}
		prompt = regexp.MustCompile(form).ReplaceAllStringFunc(prompt, func(key string) string {
			if isWords(key) {
				return key
			}
			if n++; strings.HasPrefix(key, "://") {
				return "://[masked]@"
			}
			return "[masked]"
		})
	}
	return prompt, n
}
