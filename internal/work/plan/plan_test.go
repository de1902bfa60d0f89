package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/team/mail"
)

func parseAs(name, content string) (Plan, error) {
	content, err := decodeText(name, content)
	if err != nil {
		return Plan{}, err
	}
	return parse(source{path: name, identity: name}, content, Options{})
}

func mustParse(t *testing.T, content string) Plan {
	t.Helper()
	p, err := parseAs("p", content)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// outline writes each task as "Title<Dependency$check".
func outline(p Plan) string {
	var tasks []string
	for _, task := range p.Tasks {
		after := []string{task.Title}
		for _, id := range task.After {
			if i := slices.IndexFunc(p.Tasks, func(other Task) bool { return other.ID == id }); i >= 0 {
				id = p.Tasks[i].Title
			}
			after = append(after, id)
		}
		tasks = append(tasks, strings.Join(append([]string{strings.Join(after, "<")}, task.Checks...), "$"))
	}
	return strings.Join(tasks, "|")
}

// In these plans, each WORK must reach a brief, and each TOLD a note.
var plans = []struct{ name, content, want string }{
	{"own", "## a: A\ncheck: x\ncheck: `y`\n\nWORK\n## b: B\n## c: C\nafter: none\n## D\nafter: a, z", "A$x$y|B<A|C|D<A<z"},
	{"boxes in own", "- [ ] TOLD\n## a: A\n- [ ] WORK\n## B\nWORK\n# More\n- [ ] TOLD", "A|B<A"},
	{"no ids", "## Phase 1: Setup\n## Note: x\n## API: y\n## Z\nafter: API", "Phase 1: Setup|Note: x<Phase 1: Setup|y<Note: x|Z<y"},
	{"lookalikes", "## a: A\ncheck: that TOLD is sorted.\n## b: B\nafter: a\n\ncheck: TOLD\n## c: C\nchecklist: WORK", "A|B<A|C<B"},
	{"formatted", "## a: A\n\ncheck: `x`\n\n## b: B\n\nafter: none\ncheck: y\n", "A$x|B$y"},
	{"formatted check", "## A\n\ncheck: x\n\nWORK\n\n## B\n\ncheck: TOLD and\nso on", "A$x|B<A"},
	{"finished checklist", "## A\n- [x] a", ""},
	{"nothing to do", `{"tasks":[{"id":1,"title":"TOLD","status":"cancelled"}]}`, ""},
	{"setext", "Plan\n===\n\na: A\n---\ncheck: x\n---\n\nb: B\n----\nWORK", "A$x|B<A"},
	{"html", "## a: A\n</details>\n## b: B\n<pre>\n## c: C", "A|B<A|C<B"},
	{"rule", "## A\n- [ ] WORK\n\nCheckpoint\n---\n- [ ] WORK", "A"},
	{"literal", "---\nk: v\n## no\n---\n## A\n````\n```\n## no\n- [ ] x\n````\n<!--\n## no\n-->\n## B\n", "A|B<A"},
	{"sections", "# T\n- [ ] WORK\n## A\n### s\n1. [ ] WORK\n## Done\n- [X] x\n## TOLD\nx\n## B\n- [x] y\n  - [ ] WORK", "WORK|A<WORK|B<A"},
	{"flat", "- [x] A\n\t- [ ] WORK\n- [x] x\n* B\n  - [ ] WORK\n- [ ] C\n\n  WORK\n", "A|B<A|C<B"},
	{"loose boxes", "## A\n-[] WORK\n## B\n<div>\n- [~] WORK\n## x\n\n## C\n| [ ] | WORK |\n## D\n- [x](url)", "A|B<A|C<B"},
	{"deep headings", "### A\n#### s\n- [ ] WORK\n### B\n> - [ ] WORK", "A|B<A"},
	{"aperant", `{"phases":[{"phase":1,"name":"X","chunks":[{"status":"completed"}]},
		{"id":"phase-2-a","name":"A","depends_on":[1],"tasks":["WORK",{"title":"WORK","notes":["WORK"],
		"verification":{"type":"command","run":"x"}},{"id":"TOLD","verification":{"type":"manual","run":"WORK"}}]},
		{"id":"b","name":"B","depends_on":[2],"status":"completed","subtasks":["WORK"]},{"name":"C"}]}`, "A$x|B<A|C<B"},
	{"no phases", `{"feature":"A","subtasks":[{"title":"WORK"}]}`, "A"},
	{"task master", `{"TOLD":{"tasks":[{"id":1}]},"master":{"tasks":[{"id":1,"status":"done","subtasks":[{"title":"TOLD"}]},
		{"id":"2","title":"A","dependencies":[1,4],"details":null,"testStrategy":"WORK","subtasks":[{"id":1,"title":"WORK"}]},
		{"id":3,"title":"B","dependencies":["2.1"]},{"id":4,"status":"cancelled"},
		{"id":5,"status":"deferred"},{"id":6,"title":"TOLD","dependencies":[5]}]}}`, "A|B<A"},
	{"untagged", `{"tasks":[{"id":1,"title":"A"}]}`, "A"},
	{"bare tags", `{"master":[{"id":1,"title":"A","status":"pending"}],"TOLD":[{"id":1,"title":"B","status":"pending"}]}`, "A"},
	{"mixed tags", `{"tags":{"master":{"tasks":[{"id":1,"title":"A"}]}},"TOLD":{"tasks":[{"id":1}]}}`, "A"},
	{"wrapped tags", `{"tags":{"x":{"tasks":[{"id":1,"title":"A"}]}}}`, "A"},
}

func TestPlans(t *testing.T) {
	for _, test := range plans {
		t.Run(test.name, func(t *testing.T) {
			p := mustParse(t, test.content)
			if got := outline(p); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			work := 0
			for _, task := range p.Tasks {
				work += strings.Count(task.Brief, "WORK")
			}
			told := strings.Count(strings.Join(p.Notes, "\n"), "TOLD")
			if work != strings.Count(test.content, "WORK") || told != strings.Count(test.content, "TOLD") {
				t.Errorf("something is lost or repeated: %+v", p)
			}
			for _, newline := range []string{"\r\n", "\r"} {
				if other := mustParse(t, "\ufeff"+strings.ReplaceAll(test.content, "\n", newline)); !reflect.DeepEqual(p, other) {
					t.Errorf("with %+v: %+v", newline, other)
				}
			}
		})
	}
}

func TestOwnFields(t *testing.T) {
	got := mustParse(t, "# T\n\nAll.\n\n## Id_1: A\nharness: codex\nagent: r\n\nDo.\n")
	task := Task{ID: "Id_1", Title: "A", Brief: "Do.", Harness: "codex", Agent: "r", Place: "p:5"}
	want := Plan{Title: "T", Context: "All.", Tasks: []Task{task}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAperantChecksTestTheWorktree(t *testing.T) {
	for command, want := range map[string]string{
		"cd web && make src/app/x":           "cd web && make src/app/x",
		"cd /app && make":                    "cd . && make",
		"cd '/app/web' && make":              "cd './web' && make",
		"cd /app/.worktrees/001 && make":     "",
		"cd /apple && make":                  "",
		"make && cd ~/app && make":           "",
		"cd /app && test -f /app/src/new.go": "",
		`pytest "/app"`:                      "",
		"make -C /app; true":                 "",
		"PYTHONPATH=src:/app/src pytest":     "",
		"make -C /main":                      "",
		"cd /main && make":                   "cd . && make",
		"curl -f localhost:80/app/x ./app":   "curl -f localhost:80/app/x ./app",
		"make -C /app":                       "",
	} {
		content := fmt.Sprintf(`{"phases":[{"name":"A","subtasks":[{"verification":{"type":"command","command":%q}}]}]}`, command)
		p, err := parse(source{path: "p", identity: "p", root: "/app"}, content, Options{Checkouts: []string{"/main"}})
		if err != nil {
			t.Fatal(err)
		}
		isNoted := strings.Contains(strings.Join(p.Notes, "\n"), "no check")
		if got := strings.Join(p.Tasks[0].Checks, ""); got != want || isNoted != (want == "") {
			t.Errorf("%s: got %q, with the notes %q", command, got, p.Notes)
		}
	}
}

func TestAperantContext(t *testing.T) {
	p := mustParse(t, `{"notes":"ALL","qa_acceptance":{"commands":["ALL"]},"qa_signoff":"record","phases":[{"name":"A"}]}`)
	if strings.Count(p.Context, "ALL") != 2 || strings.Contains(p.Context, "record") {
		t.Errorf("got %q", p.Context)
	}
}

func TestNotes(t *testing.T) {
	for content, want := range map[string]string{
		"## A\n- [ ] a\n## B\ntext": "B (line 3)",
		`{"tasks":[{"id":1,"status":"cancelled"},{"id":2,"status":"cancelled"},{"id":3,"dependencies":[1,2]}]}`: "2 cancelled tasks",
	} {
		if notes := strings.Join(mustParse(t, content).Notes, "\n"); strings.Count(notes, want) != 1 {
			t.Errorf("got %s, want %s", notes, want)
		}
	}
}

func manyIDs(count int) string {
	var ids strings.Builder
	for i := range count {
		fmt.Fprintf(&ids, "%d,", i)
	}
	return ids.String()
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ content, want string }{
		{" \n", "p is empty"},
		{"words", "not a plan"},
		{`{"phases":[]}`, "p has no tasks"},
		{"## a: A\nafter: " + manyIDs(maxDependencies+1), "p:1: the plan is over the limit of 250000 dependencies"},
		{"## a: A\n## a: B", `p:2: duplicate id "a", first used at p:1`},
		{"## A\n## A", "p:2: duplicate"},
		{"## a: A\nafer: b", "p:2: \"afer: b\" is not a valid after line"},
		{"## a: A\nCheck: make", "p:2: "},
		{"## a: A\nafter: b c", "p:2: "},
		{"## a: A\nsize: 3\ncheck: make", "p:3: this check line follows"},
		{"## A\n```\n## B", "p:2: this code fence or comment is never closed"},
		{"## A\n<!--\n## B", "p:2: this code fence or comment is never closed"},
		{"## A\n<<<<<<< HEAD", "p:2: the plan has a merge conflict"},
		{"## A\n\x1b[32m## B", "p:2: terminal colour codes"},
		{"## A\n\xe9", "p:2: the line is not valid UTF-8"},
		{"\xff\xfe#\x00", "UTF-16"},
		{"## " + strings.Repeat("x", MaxTitle+1), "p:1: the title is over"},
		{"## A\n" + strings.Repeat("x", MaxBrief+1), "p:1: the brief"},
		{strings.Repeat("x", MaxContext+1) + "\n## A", "every worker"},
		{strings.Repeat("- [ ] same\n", MaxTasks+1), "p:10001: the plan is over"},
		{"{\n,", "p:2: not valid JSON"},
		{`{"tasks":[],"tasks":[]}`, "given twice"},
		{`{"a":{"tasks":[]},"b":{"tasks":[]}}`, "its tags are a, b"},
		{`{"tasks":[{"id":1},{"id":"1"}]}`, "duplicate id"},
		{`{"tasks":[{"id":1,"dependencies":[9]}]}`, `p: task 1: unknown dependency "9"`},
		{`{"phases":[{"id":"a","depends_on":"b"}]}`, `p: phase a: unknown dependency "b"`},
	} {
		if _, err := parseAs("p", test.content); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.content, err, test.want)
		}
	}
}

func TestIDsSurviveEdits(t *testing.T) {
	for _, test := range []struct{ before, after string }{
		{"## Phase 1: A\n- [ ] x\n## Phase 2: B\n- [ ] y", "## Phase 1: A\n- [x] x\n## Phase 2: N\n- [ ] n\n## Phase 3: B (1/2)\n- [ ] y"},
		{"## 1. T\n- [ ] 1.1 x\n## 2. T\n- [ ] 2.1 y", "## 1. T\n- [x] 1.1 x\n## 2. T\n- [ ] 2.1 n\n## 3. T\n- [ ] 3.1 y"},
		{"- [ ] 一\n- [ ] 二", "- [ ] 三\n- [x] 一\n- [ ] 二"},
		{`{"phases":[{"phase":1,"name":"B"}]}`, `{"phases":[{"phase":1,"name":"N"},{"phase":2,"name":"B"}]}`},
	} {
		before := mustParse(t, test.before).Tasks
		after := mustParse(t, test.after).Tasks
		if before[len(before)-1].ID != after[len(after)-1].ID {
			t.Errorf("%q became %q", before, after)
		}
	}
}

func TestIDsBelongToAPlan(t *testing.T) {
	root := t.TempDir()
	id := func(repo, name, tag string) string {
		path := filepath.Join(root, repo, name)
		for _, dir := range []string{filepath.Dir(path), filepath.Join(root, repo, ".git")} {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(path, []byte(`{"a b":{"tasks":[{"id":7}]},"a-b":{"tasks":[{"id":7}]}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Read(path, Options{Tag: tag})
		if err != nil {
			t.Fatal(err)
		}
		return p.Tasks[0].ID
	}
	first := id("r", "x/s/tasks.json", "a b")
	inClone := id("clone", "x/s/tasks.json", "a b")
	if first != inClone || first == id("r", "y/s/tasks.json", "a b") || first == id("r", "x/s/tasks.json", "a-b") {
		t.Errorf("%s does not depend on just the path in the repository and the tag", first)
	}
	if _, err := Read(filepath.Join(root, "gone"), Options{}); !fault.Is(err, fault.NotFound) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestLargestPlan(t *testing.T) {
	var content strings.Builder
	for i := range MaxTasks {
		fmt.Fprintf(&content, "## A long and common beginning %d\ncheck: true\n", i)
	}
	if got := len(mustParse(t, content.String()).Tasks); got != MaxTasks {
		t.Errorf("got %d tasks", got)
	}
	if MaxBrief+MaxContext > mail.MaxBody*3/4 {
		t.Error("a brief and the context leave too little of a mail")
	}
}

func fuzz(f *testing.F, name string) {
	for _, test := range plans {
		f.Add(test.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		p, err := parseAs(name, content)
		if err != nil && !fault.Is(err, fault.Usage) || err == nil && len(p.Tasks)+len(p.Notes) == 0 {
			t.Fatalf("got %+v, %v", p, err)
		}
		for _, task := range p.Tasks {
			if CheckID(task.ID) != nil || task.Title == "" || slices.Contains(task.Checks, "") {
				t.Fatalf("got %q", task)
			}
		}
	})
}

func FuzzMarkdown(f *testing.F) { fuzz(f, "p.md") }

func FuzzJSON(f *testing.F) { fuzz(f, "p.json") }
