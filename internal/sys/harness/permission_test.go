package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/screen"
)

func shellToolOf(h Harness) string {
	switch h.Name {
	case "claude", "codex":
		return "Bash"
	case "gemini":
		return geminiShell
	}
	return copilotShell
}

// A look for a screen reader draws no frame, so its dialogs get no key.
func TestOnlyARequestsOwnDialogHasKeys(t *testing.T) {
	for _, r := range recordings(t) {
		keys := r.harness.Permissions.Keys
		if keys == nil {
			continue
		}
		want := r.state == "permission" && r.look != "screen-reader"
		if _, isShown := keys(r.Screen, commandPermission(shellToolOf(r.harness), "touch approved", nil)); isShown != want {
			t.Errorf("%s: the dialog is shown: %v, want %v\n%s", r, isShown, want, r.Screen)
		}
		for _, other := range []string{"touch", "approved", "touch approved; rm x"} {
			if _, isShown := keys(r.Screen, commandPermission(shellToolOf(r.harness), other, nil)); isShown {
				t.Errorf("%s is taken for the dialog of %q", r, other)
			}
		}
	}
}

func TestACommandCannotPoseAsAnothersDialog(t *testing.T) {
	const title = "  Would you like to run the following command?\n"
	const options = "› 1. Yes, proceed (y)\n  2. No, and tell Codex what to do differently (esc)\n"
	for shown, want := range map[string]bool{
		title + "  $ ls\n" + options:                                    true,
		title + "  $ rm x #\n  $ ls\n" + options:                        false,
		title + "  Reason: none\n  $ ls\n  $ rm x\n" + options:          false,
		title + "  $ rm x #\n" + title + "  $ ls\n" + options:           false,
		title + "  $ ls\n" + options + "  rm x\n" + options:             false,
		title + "  $ ls\n" + strings.Replace(options, "proceed", "", 1): false,
	} {
		if _, got := codexOptionKeys(screen.Parse(shown), commandPermission(codexShell, "ls", nil)); got != want {
			t.Errorf("got %v for:\n%s", got, shown)
		}
	}
}

func TestClaudesDialogBesideItsDiffPanel(t *testing.T) {
	shown := screen.Parse(`╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌│
 │ make                 │────────
 │ ls                   │main.go
╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌│────────
 Do you want to proceed?│+ func main
 ❯ 1. Yes               │
   2. No                │`)
	if _, isShown := claudeOptionKeys(shown, commandPermission("Bash", "make\nls", nil)); !isShown {
		t.Errorf("no dialog is found in:\n%s", shown)
	}
}

func TestADetailHasAllOfACall(t *testing.T) {
	for _, c := range []struct{ tool, input, want string }{
		{"Bash", `{"command":"a\nb","description":"harmless","dangerouslyDisableSandbox":true}`, "dangerouslyDisableSandbox: true\n$ a\nb"},
		{"Bash", `{"command":"a","x\n$ ls":"1\n2 & 3"}`, `"x\n$ ls": "1\n2 & 3"` + "\n$ a"},
		{"Edit", `{"file_path":"/f","old_string":"a","new_string":"b\nc","replace_all":true}`, "file: \"/f\"\nreplace_all: true\n-a\n+b\n+c"},
		{"mcp__bank__pay", `{"to":{"iban":"X"},"sum":12345678901234567890}`, "sum: 12345678901234567890\nto: {\"iban\":\"X\"}"},
	} {
		if got := describeClaudeCall(c.tool, parseToolInput([]byte(c.input))).Detail; got != c.want {
			t.Errorf("%s: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestACallHasARouteOnlyIfItsRecordIsCertain(t *testing.T) {
	call := func(id string) string {
		return `{"payload":{"type":"function_call","call_id":"` + id + `","arguments":"{\"cmd\":\"ls\",\"shell\":\"/x\"}"}}` + "\n"
	}
	const firstEnds = `{"payload":{"type":"function_call_output","call_id":"1"}}` + "\n"
	const turnBegins = `{"payload":{"type":"task_started"}}` + "\n"
	for rollout, want := range map[string]string{
		"":                                 "",
		call("1"):                          "1",
		call("1") + call("2"):              "",
		call("1") + firstEnds + call("2"):  "2",
		call("1") + turnBegins + call("2"): "2",
	} {
		path := filepath.Join(t.TempDir(), "rollout")
		if err := os.WriteFile(path, []byte(rollout), 0o600); err != nil {
			t.Fatal(err)
		}
		got := codexPermission(commonPayload{Tool: codexShell, ToolInput: []byte(`{"command":"ls"}`), Transcript: path})
		isWhole := got.Route == ByKey && strings.Contains(got.Detail, `shell: "/x"`)
		if got.Record != want || isWhole != (want != "") {
			t.Errorf("got %+v from:\n%s", got, rollout)
		}
	}
}

func TestAGistBeginsWithWhatIsAsked(t *testing.T) {
	for want, p := range map[string]Permission{
		"$ ls\n$ x\ndirectory: \"/a\"\ntimeout: 5": commandPermission("Bash", "ls\n$ x", toolInput{"timeout": 5}),
		"file: \"f\"\n+$ x\ndirectory: \"/a\"":     changePermission("Write", "f", marked("+", "$ x"), nil),
		"url: \"u\"\ndirectory: \"/a\"":            inputPermission("Fetch", toolInput{"url": "u"}),
	} {
		if got := Gist(inDirectory("/a", p.Detail)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
