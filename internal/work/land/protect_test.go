package land

import "testing"

func TestProtectedPaths(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"x", ".parley/config.toml", true},
		{"x", ".PARLEY/Config.toml", true},
		{"x", ".parley", true},
		{"x", "sub/.parley/config.toml", false},
		{".github/**", ".github/workflows/ci.yml", true},
		{".github/**", ".GitHub/x", true},
		{".github/**", ".github-old/x", false},
		{".github/workflows/*.yml", ".github", true},
		{".github/workflows/*.yml", ".github/CODEOWNERS", false},
		{"./deploy/", "deploy/a/b", true},
		{"deploy", "a/deploy/b", true},
		{"/deploy", "a/deploy/b", false},
		{"*.lock", "a/b/Cargo.lock", true},
		{"*.lock", "a/lock", false},
		{"src/**/keys", "src/keys", true},
		{"src/**/keys", "src/a/b/keys/k", true},
		{"src/**/keys", "src/a/b", false},
		{"*/secret/key", "README", false},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true},
	} {
		if got := len(protectedAmong([]string{c.path}, []string{c.pattern})) > 0; got != c.want {
			t.Errorf("%s protects %s: %v", c.pattern, c.path, got)
		}
	}
}
