// Package e2e tests the real binary, on both engines, with real tmux and git.
package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/parley/parley/internal/rig"
)

var install = flag.Bool("install", false, "build a release too, and test installing it")

func TestMain(m *testing.M) {
	flag.Parse()
	prepare := []func(tools string) error{copyStandIns, rig.RecentGit.Install, rig.RecentNtfy.Install, rig.InstallOldParley}
	if *install {
		prepare = append(prepare, release)
	}
	os.Exit(rig.Main(m.Run, prepare...))
}

func copyStandIns(tools string) error { return os.CopyFS(tools, os.DirFS("testdata/bin")) }

// object is a JSON object.
type object = map[string]any

var sparTicket = regexp.MustCompile(`spar1\.\S+`)

// standIns are harnesses for faults and for scripts. See testdata/bin.
const standIns = `
[harness.bot]
interactive = ["bot"]
ready = '^bot> $'
[harness.broken]
interactive = ["sh", "-c", "echo no licence found; exit 3"]
ready = '^> $'
[harness.hasty]
interactive = ["sh", "-c", "echo done >result; exit 3"]
ready = '^> $'
[harness.fake]
headless = ["partner"]
[harness.other]
headless = ["partner"]
[harness.seat]
headless = ["seat"]
[harness.worker]
interactive = ["worker", "pane"]
ready = '^worker> $'
headless = ["worker"]
[harness.spare]
headless = ["env", "SPARE=1", "worker"]
`

// scale is few, unless PARLEY_REPEATS asks for the full number.
func scale(few, full int) int {
	if os.Getenv("PARLEY_REPEATS") == "full" {
		return full
	}
	return few
}

// seed is the seed of every random choice: PARLEY_SEED, or else 0.
func seed() uint64 {
	n, _ := strconv.ParseUint(os.Getenv("PARLEY_SEED"), 10, 64)
	return n
}

func TestScripts(t *testing.T) {
	for _, engine := range rig.Engines {
		t.Run(engine, func(t *testing.T) {
			if engine == "postgres" {
				rig.Need(t, "initdb", "postgresql")
			}
			rig.RunScripts(t, testscript.Params{
				Dir:       "testdata/script",
				Cmds:      scriptCommands(),
				Condition: func(name string) (bool, error) { return name == engine, nil },
				Setup: func(env *testscript.Env) error {
					b := rig.NewBox(env.T().(testing.TB)).On(engine)
					if regexp.MustCompile(`pane|worktree|decision|dispatch`).MatchString(b.T.Name()) {
						rig.Need(b.T, "tmux", "tmux")
					}
					b.Write("~/.config/parley/config.toml", standIns)
					env.Vars = append(env.Vars, b.Env...)
					env.Vars = append(env.Vars, "TMPDIR="+filepath.Join(env.WorkDir, ".tmp"))
					return nil
				},
			})
		})
	}
}

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){
		// ticket FILE sets $T to the spar ticket in it.
		"ticket": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Setenv("T", sparTicket.FindString(ts.ReadFile(args[0])))
		},
	}
	for _, program := range []string{"parley", "git", "exits", "person", "inside", "as", "fire", "typed"} {
		commands[program] = func(ts *testscript.TestScript, negated bool, args []string) {
			err := ts.Exec(program, args...)
			if err != nil && !negated {
				ts.Fatalf("%s: %v", program, err)
			}
			if err == nil && negated {
				ts.Fatalf("%s succeeded", program)
			}
		}
	}
	return commands
}
