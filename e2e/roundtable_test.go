package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
)

const noFindings = `echo '{"position":"Fine.","findings":[]}'`

func standInBox(t *testing.T) *rig.Box {
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	return b
}

func TestARoundtableShowsWhoIsAwaitedAtATerminal(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := standInBox(t)
	b.Write("~/quick.1", noFindings)
	b.Write("~/slow.1", untilGo+"; "+noFindings)
	pane := b.Pane("sh", "-c", "parley roundtable --with seat:quick --with seat:slow q; echo all over; sleep 60")
	b.Sees(pane, "waiting for 1 of 2 seats\n   seat:slow")
	rig.Contains(t, b.Screen(pane), "at most 4 calls", "round 1, seat:quick, after")
	b.Write("~/go", "")
	b.Sees(pane, "all over")
	screen := b.Screen(pane)
	rig.Contains(t, screen, "round 1, seat:slow, after", "Position of seat:slow:")
	if strings.Contains(screen, "waiting for") {
		t.Fatal(screen)
	}
}

func TestAStoppedRoundtableLeavesNoSeatAndNoCopy(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			b := standInBox(t)
			for _, model := range []string{"a", "b"} {
				b.Write("~/"+model+".1", "setsid sleep 600 & touch ~/"+model+".started; sleep 600")
			}
			copies := filepath.Join(strings.TrimSpace(b.Run("printenv", "TMPDIR")), "parley-*")
			countCopies := func() int {
				matches, err := filepath.Glob(copies)
				rig.Must(t, err)
				return len(matches)
			}
			job := b.Start("parley", "roundtable", "--with", "seat:a", "--with", "seat:b", "q")
			awaitFile(b, "~/a.started")
			awaitFile(b, "~/b.started")
			if countCopies() == 0 || !job.Interrupt(rig.Interruption{Signal: signal}) {
				t.Fatal("the roundtable was not under way")
			}
			if result := job.Wait(); result.Code == 0 || strings.Contains(result.Stdout, "counts for nothing") {
				t.Fatal(result)
			}
			rig.Eventually(t, "nothing is left", func() bool { return countCopies() == 0 && len(b.Processes()) == 0 })
		})
	}
}

// Each command and citation that a spar prints is run as it stands.
func TestASparLeadsToARoundtable(t *testing.T) {
	const context = "It's $(touch ~/expanded) a\\nb\n\tsecond line"
	const objection = `cat <<'END'
{"objections":[{"claim":"It's '$(touch ~/expanded)' wrong.","citations":[{"path":"my work.go","quote":"say(\"it's\\n\")\n\tstop\tnow"}]}]}
END`
	for name, flag := range map[string][]string{"inline": {"--context", context}, "file": {"--context-file", "the context.md"}} {
		t.Run(name, func(t *testing.T) {
			b := standInBox(t)
			b.Write("my work.go", "say(\"it's\\n\")\n\tstop\tnow\n")
			b.Write("plan.md", "the plan")
			if name == "file" {
				b.Write("the context.md", context)
			}
			for _, call := range []string{"1", "2"} {
				b.Write("~/answer."+call, objection)
			}
			for _, call := range []string{"3", "4"} {
				b.Write("~/answer."+call, noFindings)
			}
			printed := func(pattern, output string) string {
				matches := regexp.MustCompile(`(?m)`+pattern).FindAllStringSubmatch(output, -1)
				if len(matches) != 1 {
					t.Fatalf("want one line of %s in %s", pattern, output)
				}
				return matches[0][1]
			}
			first := b.Run(append([]string{"parley", "spar", "--with", "fake", "--rounds=2", "--diff", "--file", "plan.md", "Safe?"}, flag...)...)
			second := b.Run("sh", "-c", printed(`^next: (.*)`, first))
			hold := strings.Replace(printed(`^next: (.*)`, second), "next-round", "hold", 1)
			last := b.Run("sh", "-c", hold+" --cite "+printed(`^  \[moved to 1-2\] (.*)`, second))
			rig.Contains(t, last, "outcome: held-disagreement")
			rig.Contains(t, b.Run("sh", "-c", printed(`^next: (.*)`, last)), "Position of fake#2")

			for _, call := range []string{"1", "2", "4"} {
				prompt := b.Read("~/prompt." + call)
				rig.Contains(t, prompt, "Safe?", "## File plan.md", "+say(", "| "+strings.ReplaceAll(context, "\n", "\n| "))
				if strings.Count(prompt, "second line") != 1 {
					t.Fatalf("the context is in the diff too: %s", prompt)
				}
			}
			rig.Contains(t, b.Read("~/prompt.4"), "It's '$(touch ~/expanded)' wrong.")
			b.WantNoFile("~/expanded")
		})
	}
}

func TestARepositorysPartnersHoldFromAnywhere(t *testing.T) {
	b := standInBox(t)
	b.Write(".parley/config.toml", `spar.partners = ["other"]`)
	b.Write("sub/work.go", "the work")
	b.Run("sh", "-ec", `mkdir ~/elsewhere; ln -s "$PWD/sub" ~/link; ln -s "$PWD/sub/work.go" ~/elsewhere/work.go`)
	b.Run("git", "worktree", "add", "-q", "--detach", b.Path("~/older"))
	for name, place := range map[string]string{
		"a worktree":     "cd ~/older; parley %s q",
		"through a link": "cd ~/link; parley %s --diff q",
		"a file":         "cd ~/elsewhere; parley %s --file work.go q",
		"a context file": "cd ~/elsewhere; parley %s --context-file ../link/work.go q",
	} {
		for _, command := range []string{"spar --with fake", "roundtable --with other --with fake"} {
			result := b.Try("sh", "-c", fmt.Sprintf(place, command))
			if result.Code != 5 || !strings.Contains(result.Stderr, "does not list fake") {
				t.Errorf("%s, %s: %v", name, command, result)
			}
		}
	}
	b.WantNoFile("~/prompt.1")
}

func TestDefaultsUseTheHarnessesThatAreInstalled(t *testing.T) {
	b := standInBox(t)
	b.Write("~/seat.1", noFindings)
	b.Write("~/answer.1", `echo '{"objections":[]}'`)
	b.Write("~/answer.2", noFindings)
	b.Write(".parley/config.toml", `spar.partners = ["codex", "cursor", "a-teammates", "fake", "seat"]`)
	for command, want := range map[string]string{"spar": "partner: fake", "roundtable": "Position of seat:"} {
		b.Run("sh", "-c", "rm -rf ~/call.*")
		if result := b.Try("parley", command, "q"); !strings.Contains(result.Stdout, want) {
			t.Errorf("%s: %v", command, result)
		}
	}
	b.Write(".parley/config.toml", `spar.partners = ["codex", "fake"]`)
	if result := b.Try("parley", "roundtable", "q"); !strings.Contains(result.Stderr, "--with fake --with fake\n") {
		t.Error(result)
	}
	b.Write(".parley/config.toml", "")
	b.Write("~/.config/parley/config.toml", "")
	b.Run("sh", "-ec", "cd ~/../bin; ln -s /bin/false claude; ln -s /bin/false opencode")
	b.Exits(6, rig.Stderr("--with claude --with opencode\n"), "parley", "roundtable", "q")
}

func TestASecretFileIsNoContext(t *testing.T) {
	b := standInBox(t)
	b.Write(".env", "PASSWORD=hunter2")
	b.Write("~/seat.1", noFindings)
	rig.Contains(t, b.Run("parley", "roundtable", "--with", "seat", "--with", "seat", "--context-file", ".env", "q"), ".env (secret-like)")
	if prompt := b.Read("~/seat.prompt.1"); strings.Contains(prompt, "hunter2") {
		t.Error(prompt)
	}
}

func TestAPassedFileHidesNoFileOfTheSameName(t *testing.T) {
	b := standInBox(t)
	b.Write("README.md", "the whole project")
	b.Write("sub/README.md", "only this part")
	b.Write("~/seat.1", `echo '{"position":"p","findings":[{"claim":"c","citations":[
		{"path":"README.md","lines":1,"quote":"the whole project"},{"path":"README.md","lines":1,"quote":"only this part"}]}]}'`)
	report := b.Run("sh", "-c", "cd sub; parley roundtable --with seat --with seat --rounds 1 --file README.md q")
	rig.Contains(t, report, "supported but unchallenged: f1, f2")
}
