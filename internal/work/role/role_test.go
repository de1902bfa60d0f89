package role

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// saved are the ways in which an editor may have saved the same file.
var saved = map[string]func(string) string{
	"clean":           func(s string) string { return s },
	"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"byte-order mark": func(s string) string { return "\ufeff" + s },
	"trailing spaces": func(s string) string { return strings.ReplaceAll(s, "\n", "  \n") },
	"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRolesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{
			"a.md",
			"---\nharness: gemini-cli\neffort: low # cheap\ntools: Read, Grep\n---\nLook.\n",
			`a||gemini||low|["Read" "Grep"]|true|Look.`,
		},
		{
			"a.md",
			"---\nname: 'b'\ndescription: >\n  Two\n  lines.\ntools:\n- Read\n- Bash(go test:*, go vet:*)\n---\n",
			`b|Two lines.||||["Read" "Bash(go test:*, go vet:*)"]|false|`,
		},
		{
			"a.md",
			"---\ntools: Bash(git log:*, git show:*) Edit\nmodel: inherit\n---\n",
			`a|||||["Bash(git log:*, git show:*)" "Edit"]|false|`,
		},
		{
			"a.md",
			"---\ndescription: When to use: bug #7 --- and more\nuser: \"why?\"\n</example>\nmodel: opus\n---\nGo.\n",
			`a|When to use: bug #7 --- and more||opus||[]|false|Go.`,
		},
		{"a.md", "---\nversion: {{V}}\nhint: [a] [b]\ntools: []\n---\n---\nname: no\n", `a|||||[]|true|--- name: no`},
		{
			"a.toml",
			"sandbox_mode = 'read-only'\nmodel_reasoning_effort = 'high'\ndeveloper_instructions = '''\nMap it.\n'''\n",
			`a||codex||high|[]|true|Map it.`,
		},
		{"a.md", "---\n  name: b\n  tools:\n    - Read\n---\n", `b|||||["Read"]|true|`},
		{"a.md", "---\npermissionMode: plan # safe: yes\n---\n", `a|||||[]|true|`},
		{"a.md", "---\nread_only: true\n---\n", `a|||||[]|true|`},
		{"a.md", "---\nmodel: first\nmodel: second\ntools: '*'\nmetadata:\n  effort: low\n---\n", `a|||first|low|[]|false|`},
		{"a.md", "---\ninteractive: yes\n---\n", "it is interactive but not warm, and a one-shot worker cannot be talked to; add warm: true"},
		{"a.md", "# Only notes\n", "it has no front matter"},
		{"a.md", "---\nname: open\n", "its front matter has no closing ---"},
		{"a.md", "---\nwarm: perhaps\n---\n", `warm is "perhaps", and not true or false`},
		{"a.md", "---\nname: caf\xe9\n---\n", "it is not valid UTF-8"},
	} {
		for how, save := range saved {
			dir := t.TempDir()
			write(t, filepath.Join(dir, c.file), save(c.content))
			roles, unreadable, err := List("", dir)
			if err != nil {
				t.Fatal(err)
			}
			var got string
			for _, r := range roles {
				got = fmt.Sprintf("%s|%s|%s|%s|%s|%q|%v|%s", r.Name, r.Description, r.Harness, r.Model, r.Effort, r.Tools, r.ReadOnly, r.Instructions)
			}
			for _, file := range unreadable {
				got = file.Err.Error()
			}
			got = strings.Join(strings.Fields(got), " ")
			if got != c.want {
				t.Errorf("%s:\n%s\nwant %s\ngot  %s", how, c.content, c.want, got)
			}
		}
	}
}

func TestTheProjectsRoleComesFirst(t *testing.T) {
	home := t.TempDir()
	project := t.TempDir()
	t.Setenv("HOME", home)
	for _, path := range []string{home + "/.agents", project + "/.gemini", project + "/.claude"} {
		write(t, path+"/agents/r.md", "---\n---\n"+path)
		r, err := Resolve(project, "", "r")
		if err != nil || r.Instructions != path {
			t.Fatalf("want that of %s: %+v, %v", path, r, err)
		}
	}
	// A role that cannot be read is not replaced by another, which may allow more.
	write(t, project+"/.agents/agents/r.md", "tools: Read")
	if r, err := Resolve(project, "", "r"); err == nil {
		t.Fatalf("got %+v", r)
	}
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("name: a\ntools:\n  - b\nmetadata:\n  stage: &x [1, *x]\nd: |\n  text")
	f.Add("\"k\" : {{a}}\n: x\n- y")
	f.Fuzz(func(t *testing.T, middle string) {
		got, body, err := parseFrontMatter("---\nfirst: kept\nsecond: " + strings.ReplaceAll(middle, "---", "") + "\n---\nbody")
		got.list("tools") // This must not panic.
		if err != nil || got.text("first") != "kept" || body != "body" {
			t.Fatal(got, body, err)
		}
	})
}

func TestABrokenRoleIsFoundByTheNameThatItGivesItself(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.md"), "---\nname: critic\nread_only: maybe\n---\n")
	if _, err := Resolve("", dir, "critic"); err == nil || !strings.Contains(err.Error(), `a.md cannot be read: read_only is "maybe"`) {
		t.Fatalf("got %v", err)
	}
}
