package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhenClaudeCodeHoldsOutsideMessages(t *testing.T) {
	const accept, hold = `{"crossSessionInbound":"accept"}`, `{"crossSessionInbound":"hold"}`
	for _, c := range []struct {
		name, user, project, args string
		want                      string // in the reason
	}{
		{name: "by default"},
		{name: "bypassing", args: "--dangerously-skip-permissions", want: "bypasses permissions"},
		{name: "bypassing by a mode", args: "--permission-mode=bypassPermissions", want: "bypasses permissions"},
		{name: "bypassing by a setting", user: `{"permissions":{"defaultMode":"bypassPermissions"}}`, want: "bypasses permissions"},
		{name: "bypassing, but accepting", user: accept, args: "--dangerously-skip-permissions"},
		{name: "planning", args: "--permission-mode plan"},
		{name: "planning to bypass", args: "--permission-mode plan --allow-dangerously-skip-permissions", want: "bypasses permissions"},
		{name: "holding", user: "\ufeff" + hold, want: "settings.json"},
		{name: "an argument outranks the file", user: hold, args: "--settings " + accept},
		{name: "a project tightens", user: accept, project: hold, want: filepath.Join("project", ".claude")},
		{name: "a project cannot loosen", project: accept, args: "--dangerously-skip-permissions", want: "bypasses permissions"},
	} {
		base := t.TempDir()
		s := claudeSession{home: filepath.Join(base, "home"), dir: filepath.Join(base, "project"), args: strings.Fields(c.args)}
		for path, content := range map[string]string{s.userFile(): c.user, filepath.Join(s.dir, ".claude", "settings.json"): c.project} {
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got := s.refusal(s.startingMode())
		if (got.Reason == "") != (c.want == "") || !strings.Contains(got.Reason, c.want) {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}
