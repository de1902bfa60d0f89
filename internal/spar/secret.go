package spar

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// isSecret reports whether a file's name suggests that it holds a key.
func isSecret(name string) bool {
	name = strings.ToLower(name)
	base, extension := path.Base(name), path.Ext(name)
	switch stem := strings.TrimSuffix(base, extension); {
	case slices.Contains([]string{".example", ".sample", ".template", ".pub"}, extension):
		return false
	case strings.HasPrefix(base, ".env"), strings.HasPrefix(base, "id_rsa"), strings.HasPrefix(base, "id_e"), strings.Contains(base, ".tfstate"):
		return true
	case slices.Contains([]string{"credentials", "secrets", "secret", "service-account", "kubeconfig"}, stem):
		return slices.Contains([]string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".xml", ".properties"}, extension)
	}
	return slices.Contains([]string{
		".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".tfvars",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
	}, extension) || slices.ContainsFunc([]string{"/.ssh/", "/.aws/", "/.gnupg/", "/.kube/"}, func(dir string) bool { return strings.Contains("/"+name, dir) })
}

// keyForms are the keys that can be told by their shape. Each begins with a
// literal, which keeps the search of a long prompt fast.
var keyForms = []string{
	`-----BEGIN [A-Z ]*PRIVATE KEY(?s:.{0,200}?)(?:[A-Za-z0-9+/=]{40,}[^A-Za-z0-9/=]{0,24})+[A-Za-z0-9+/=]{0,39}`,
	`sk-[A-Za-z0-9_-]{24,}`, `k_live_[A-Za-z0-9]{16,}`, `AKIA[A-Z0-9]{16}`, `ASIA[A-Z0-9]{16}`, `AIza[A-Za-z0-9_-]{35}`,
	`gh[pousr]_[A-Za-z0-9]{30,}`, `github_pat_[A-Za-z0-9_]{30,}`, `glpat-[A-Za-z0-9_-]{20,}`, `npm_[A-Za-z0-9]{36}`, `hf_[A-Za-z0-9]{30,}`,
	`xox[abprs]-[A-Za-z0-9-]{16,}`, `eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]+`, `://[^/\s:@]+:[^/\s@]{4,}@`,
}

// mask hides the keys in a prompt, and counts them.
func mask(prompt string) (masked string, n int) {
	for _, form := range keyForms {
		if !strings.Contains(prompt, form[:2]) {
			continue
		}
		prompt = regexp.MustCompile(form).ReplaceAllStringFunc(prompt, func(key string) string {
			if !strings.HasPrefix(key, "://") && !strings.ContainsAny(key, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
				return key // the end of a long name, such as task-runner-for-nightly-builds
			}
			if n++; strings.HasPrefix(key, "://") {
				return "://[masked]@"
			}
			return "[masked]"
		})
	}
	return prompt, n
}
