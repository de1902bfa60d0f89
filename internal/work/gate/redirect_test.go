package gate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRedirectText(t *testing.T) {
	redirect := redirection{{from: "/home/me/app", to: "/gate"}}
	for given, want := range map[string]string{
		"/home/me/app":                       "/gate",
		"#!/home/me/app/.venv/bin/python":    "#!/gate/.venv/bin/python",
		`"file:///home/me/app"`:              `"file:///gate"`,
		"-I/home/me/app/include":             "-I/gate/include",
		"/home/me/app/a:/home/me/app/b":      "/gate/a:/gate/b",
		"/home/me/app2 /home/me/app.old":     "/home/me/app2 /home/me/app.old",
		"/backup/home/me/app ../home/me/app": "/backup/home/me/app ../home/me/app",
	} {
		if got, _ := redirect.text([]byte(given)); string(got) != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

func TestCopyFile(t *testing.T) {
	redirect := redirection{
		{from: "/home/me/app/node_modules", to: "/gate/node_modules", isCopy: true},
		{from: "/home/me/app", to: "/gate"},
		{from: "/app", to: "/gate"},
	}
	padding := strings.Repeat(" ", chunkSize-5)
	tests := []struct {
		name, content, want string
		err                 error
	}{
		{name: "router.js", content: `get("/app/home")`, want: `get("/app/home")`},
		{name: "app.pth", content: "/app/src\n", want: "/gate/src\n"},
		{name: "large.js", content: padding + "/home/me/app/a", want: padding + "/gate/a"},
		{name: "addon.node", content: "\x00/home/me/app/node_modules/a.c", want: "\x00/home/me/app/node_modules/a.c"},
		{name: "launcher", content: "\x00/home/me/app/src", err: errBinaryPath},
	}
	for _, test := range tests {
		from := filepath.Join(t.TempDir(), test.name)
		if err := os.WriteFile(from, []byte(test.content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := newMirror("", redirect).copyFile(from, from+".copy")
		got, _ := os.ReadFile(from + ".copy")
		if !errors.Is(err, test.err) || string(got) != test.want {
			t.Errorf("%s: got %.80q, %v", test.name, got, err)
		}
	}
}
