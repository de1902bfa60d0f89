//go:build agents

package agents

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

var updateWalkthrough = flag.Bool("update-walkthrough", false, "write the commands' output into docs/walkthrough.md")

const walkthroughPath = "../../docs/walkthrough.md"

// codeBlock matches a fenced block, and captures its info string and its content.
var codeBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

// varying matches the parts of the output that differ from run to run.
var varying = regexp.MustCompile(strings.Join([]string{
	`\b[0-9a-f]{7,40}\b`,                // a commit, or another hash
	`\w{3} \w{3} +\d+ \d\d:\d\d`,        // the start of the digest's period
	`(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d`, // a time
	`\b\d+[sm]\b`,                       // an age
	`tmux-\d+|%\d+`,                     // a user's id, or a pane's
	// A worker's last answer is counted only if it comes before the landing, and the digest sorts its rows by the counts.
	`tokens: \d+`,
	`\d+ +[0-9a-f]{12}\n`,
	`(?m:^  \w+( +\d+){3}$)`,
}, "|"))

// occasional matches the progress lines that depend on who wins a race.
var occasional = regexp.MustCompile(`(?m)^.*: is working again$`)

// withoutVarying gives output without what varies, and without the padding that depends on it.
func withoutVarying(output string) string {
	output = occasional.ReplaceAllString(output, "")
	return strings.Join(strings.Fields(varying.ReplaceAllString(output, " ")), " ")
}

// scriptGreeter has Claude Code ask a question, and Codex break the test at its first attempt.
func scriptGreeter(b *rig.Box, m *rig.Model) {
	script := b.Path(".parley/worktrees/default/greet.sh")
	m.On("claude", "Your task is default", rig.Step{Run: "parley report --ask 'Whom should it greet when there is no name?'"})
	m.On("claude", "Greet the world.",
		rig.Step{Tool: "Read", Input: map[string]any{"file_path": script}},
		rig.Step{Tool: "Write", Input: map[string]any{"file_path": script, "content": "echo \"Hello, ${1:-world}!\"\n"}},
		reporting("With no name it greets the world."))

	const alwaysShouts = `[ "$1" = --shout ] && shift; echo "Hello, ${1:-world}!" | tr a-z A-Z`
	const shoutsIfAsked = `filter=cat; [ "$1" = --shout ] && shift && filter="tr a-z A-Z"; echo "Hello, ${1:-world}!" | $filter`
	m.On("codex", "Your task is shout", rig.Step{Run: "echo '" + alwaysShouts + "' > greet.sh"}, reporting("The option works."))
	m.On("codex", "HELLO, TEAM!", rig.Step{Run: "echo '" + shoutsIfAsked + "' > greet.sh"}, reporting("It now shouts only when asked."))
}

// startConsole starts the commands of a console block, one after another, as a person. The
// function that it returns waits for them, and gives the block with the output that they printed.
func startConsole(b *rig.Box, block string) (wait func() string) {
	script := []string{"set -e\n"}
	for line := range strings.Lines(block) {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			script = append(script, "cat <<'PROMPT'\n", line, "PROMPT\n", command)
		}
	}
	job := b.Person().Start("sh", "-c", strings.Join(script, ""))
	return func() string {
		result := job.Wait()
		if result.Code != 0 {
			b.T.Fatalf("a command of the walk-through failed: %s", result)
		}
		return strings.NewReplacer(b.Home, "~", b.Path("~/../tmp"), "/tmp").Replace(result.Stdout)
	}
}

// waitForQuestion waits as a reader would: until the question is shown, and the worker's turn has ended.
func waitForQuestion(b *rig.Box) {
	rig.Eventually(b.T, "the first task waits for an answer", func() bool {
		return strings.Contains(b.Parley("task", "show", "default").Text("reason"), "waits for an answer")
	})
	b.Becomes("default", "idle")
}

// followPage acts on a page's code blocks in order, and gives the content that each should have.
// A block marked file=NAME is saved. A console block is run, and one marked background runs beside the next.
func followPage(b *rig.Box, blocks [][]string) []string {
	contents := make([]string, len(blocks))
	waitForBackground := func() {}
	for i, block := range blocks {
		info := block[1]
		content := block[2]
		_, file, isFile := strings.Cut(info, " file=")
		switch {
		case isFile:
			b.Write(file, content)
			contents[i] = content
		case info == "console background":
			wait := startConsole(b, content)
			waitForBackground = func() { contents[i] = wait() }
			waitForQuestion(b)
		case info == "console":
			contents[i] = startConsole(b, content)()
			waitForBackground()
			waitForBackground = func() {}
		default:
			b.T.Fatalf("the block marked %q is neither a file nor a console, so nothing would test it", info)
		}
		if strings.HasPrefix(content, "$ parley init") {
			b.TrustCodexHooks() // The page leaves this step to its reader.
		}
	}
	return contents
}

// The walk-through's commands print what the page shows, and the README quotes it truly.
// To refresh the page: go test -tags agents -run Walkthrough -update-walkthrough.
func TestTheWalkthrough(t *testing.T) {
	b := rig.NewBox(t).In("~/greeter")
	rig.Must(t, os.Mkdir(b.Dir, 0o755))
	b, m := b.WithAgents("claude", "codex")
	scriptGreeter(b, m)

	page := rig.Source(t, walkthroughPath)
	blocks := codeBlock.FindAllStringSubmatch(page, -1)
	contents := followPage(b, blocks)
	for i, block := range blocks {
		if *updateWalkthrough {
			page = strings.Replace(page, block[0], "```"+block[1]+"\n"+contents[i]+"```", 1)
		} else if withoutVarying(block[2]) != withoutVarying(contents[i]) {
			t.Errorf("the page shows:\n%s\nthe output, which -update-walkthrough writes there, is:\n%s", block[2], contents[i])
		}
	}
	if *updateWalkthrough {
		rig.Must(t, os.WriteFile(walkthroughPath, []byte(page), 0o644))
	}

	// These hold even when the page is being rewritten.
	transcript := withoutVarying(strings.Join(contents, ""))
	rig.Contains(t, transcript, "Whom should it greet", "got 'HELLO, TEAM!'", "HELLO, WORLD!")
	for _, block := range codeBlock.FindAllStringSubmatch(rig.Source(t, "../../README.md"), -1) {
		if block[1] != "console" {
			continue
		}
		for line := range strings.Lines(block[2]) {
			rig.Contains(t, transcript, withoutVarying(line))
		}
	}
}
