package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/harness"
)

// roundTrip installs entries into a file, lets the user edit the file, and removes them.
func roundTrip(t *testing.T, name, original string, entries []harness.Entry, edit func(string) string) (string, string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(original), 0o600))
	var plan harness.Plan
	for _, entry := range entries {
		entry.Path = path
		plan.Entries = append(plan.Entries, entry)
	}
	var changes changeSet
	first, err := changes.migrate(receipt{}, plan)
	if err != nil {
		return "", "", err
	}
	f := changes.files[0]
	installed := string(f.after)

	second, err := changes.migrate(first, plan)
	must(t, err)
	if string(f.after) != installed {
		t.Fatalf("a second run gives %q", f.after)
	}

	f.after = []byte(edit(installed))
	if _, err := changes.migrate(second, harness.Plan{}); err != nil {
		t.Fatalf("removing from %q: %v", installed, err)
	}
	return installed, string(f.after), nil
}

func unedited(s string) string { return s }

var jsonEntries = []harness.Entry{
	{At: []string{"hooks", "Stop"}, Value: map[string]any{"command": "parley > x"}},
	{At: []string{"hooks", "Stop"}, Value: "second"},
	{At: []string{"servers", "parley"}, Member: true, Value: []string{"mcp"}},
}

func FuzzJSONComesBackByteForByte(f *testing.F) {
	for _, seed := range []string{
		"", " \n", "\ufeff", "{}", "\ufeff{\r\n\t\"a\": 1\r\n}", `{"hooks":{"Stop":["second" , ]},}`,
		"// c\n{\"hooks\": {} /* d */ , \"hooks\": {\"Stop\": [1 // e\n]}}",
		`{"servers":{"parley":"theirs"}}`, `{"hooks":null}`, `[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, original string) {
		installed, removed, err := roundTrip(t, "s.json", original, jsonEntries, unedited)
		if err == nil && (removed != original || !strings.Contains(installed, "parley > x")) {
			t.Fatalf("%q became %q, and then %q", original, installed, removed)
		}
	})
}

func TestWhatTheUserAddsLaterStays(t *testing.T) {
	addItem := func(s string) string { return strings.Replace(s, `"second"`, `/* mine */"second","theirs"`, 1) }
	_, removed, err := roundTrip(t, "s.json", "{}", jsonEntries, addItem)
	if want := `{"hooks": {"Stop": [/* mine */"theirs"]}}`; removed != want || err != nil {
		t.Fatalf("want %s, got %s, %v", want, removed, err)
	}
}

func TestTOMLComesBackByteForByte(t *testing.T) {
	entries := []harness.Entry{
		{At: []string{"sandbox", "roots"}, Value: `/a "b"/hub`},
		{At: []string{"servers", "parley"}, Member: true, Value: map[string]any{"command": "parley", "args": []string{"mcp"}}},
	}
	for _, original := range []string{
		"", "a = 1", "\ufeffa = 1\r\n[sandbox] # c\r\nnet = true\r\n", "[sandbox]\nroots = []\n",
		"# roots = [\n[other]\nroots = ['x']\n[sandbox]\nroots = [\n 'y',\n]\n",
		"sandbox.net = true\n[servers.theirs]\n", "sandbox = { roots = ['y'] }\n",
	} {
		installed, removed, err := roundTrip(t, "c.toml", original, entries, unedited)
		if err != nil || removed != original || !strings.Contains(installed, "/hub") {
			t.Errorf("%q became %q, and then %q: %v", original, installed, removed, err)
		}
	}
	_, removed, err := roundTrip(t, "c.toml", "a = 1\n", entries[:1], func(s string) string { return s + "net = true\n" })
	if want := "a = 1\n\n[sandbox]\nnet = true\n"; removed != want || err != nil {
		t.Errorf("want %q, got %q, %v", want, removed, err)
	}
	if _, _, err := roundTrip(t, "c.toml", "sandbox = { net = true }\n", entries, unedited); err == nil {
		t.Error("an inline table cannot take a new key")
	}
}

func TestAKeyGoesIntoATableOfAnyForm(t *testing.T) {
	entries := []harness.Entry{{At: []string{"permissions", "my.own", "filesystem", "/a.b/hub"}, Member: true, Value: "write"}}
	for _, original := range []string{
		"[permissions.'my.own']\nextends = ':workspace'",
		"[permissions.'my.own'.filesystem] # c\r\n'/data' = 'read'\r\n[other]\r\n",
		"[permissions.'my.own']\nfilesystem.'/data' = 'read'\n",
		"[permissions.'my.own']\nfilesystem = { '/data' = 'read' }\n",
		"[permissions]\n'my.own' = { extends = ':workspace' }\n",
		"permissions.'my.own'.filesystem = {}\n",
	} {
		installed, removed, err := roundTrip(t, "c.toml", original, entries, unedited)
		if err != nil || removed != original || !strings.Contains(installed, `"/a.b/hub" = "write"`) {
			t.Errorf("%q became %q, and then %q: %v", original, installed, removed, err)
		}
	}
	denied := "[permissions.'my.own'.filesystem]\n'/a.b/hub' = 'deny'\n"
	if installed, _, err := roundTrip(t, "c.toml", denied, entries, unedited); err != nil || installed != denied {
		t.Errorf("the user's own rule became %q: %v", installed, err)
	}
}
