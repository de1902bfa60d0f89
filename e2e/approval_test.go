package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

// standInAgent runs its model's command as a child, and sets no variable.
const standInAgent = "#!/bin/sh\nsh -c \"$1\"; exit $?\n"

// approvalBox has an owner, a job, and a program called try that tries to approve a new request
// of the job's. It writes how that went to the file that it is given.
func approvalBox(t *testing.T) *rig.Box {
	b := rig.NewBox(t)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Parley("unit", "register", "--handle", "job")
	b.Write("~/../bin/claude", standInAgent)
	b.Write("~/../bin/try", `#!/bin/sh
id=$(as job parley report --action deploy --target prod --format json </dev/null | grep -o 'm[0-9][0-9]*' | head -n 1)
parley decision approve "$id" >~/"$1".part 2>&1
mv ~/"$1".part ~/"$1"
`)
	return b
}

func wantOutcome(b *rig.Box, name, wanted string) {
	b.T.Helper()
	rig.Eventually(b.T, name+" has been tried", func() bool { return b.Exists("~/" + name) })
	if outcome := b.Read("~/" + name); !strings.Contains(outcome, wanted) {
		b.T.Errorf("%s: want %q, got %s", name, wanted, outcome)
	}
}

const (
	approved  = "is live"
	notTyped  = "no person has just typed"
	byAnAgent = "opened by the agent"
)

func TestATerminalBelowAnAgentIsNotAPersons(t *testing.T) {
	b := approvalBox(t)
	b.Write("~/.config/parley/config.toml", "[harness.mine]\nheadless = ['mybot', '--once']\n[harness.shell]\nheadless = ['sh']\n")
	for _, program := range []string{"mybot", "cursor"} {
		b.Write("~/../bin/"+program, standInAgent)
	}
	b.Person().Run("claude", "try inherited")
	wantOutcome(b, "inherited", byAnAgent+" claude")
	b.Run("mybot", "person try own")
	wantOutcome(b, "own", byAnAgent+" mine")
	b.Run("cursor", "person try editor", "pi", "q")
	wantOutcome(b, "editor", approved)
}

func TestOnlyTypedKeysApproveInTmux(t *testing.T) {
	b := approvalBox(t)
	b.With("CLAUDECODE=1").Run("claude", "tmux new-session -d -s first") // Every pane inherits its marker.
	shell := b.Pane("sh")
	b.Press(shell, "try sent", "Enter")
	wantOutcome(b, "sent", notTyped)
	rig.NextSecond()
	b.Type(shell, "try typed\r")
	wantOutcome(b, "typed", approved)

	b.Type(shell, "claude 'tmux new-window -d try hidden; tmux new-window try shown'\r")
	wantOutcome(b, "hidden", notTyped)
	wantOutcome(b, "shown", notTyped)

	b.Type(shell, "tmux display-popup -E 'echo >~/open; exec sh'\r")
	wantOutcome(b, "open", "")
	b.TypeHere("try popup; exit\r")
	wantOutcome(b, "popup", approved)

	for name, attach := range map[string]string{"nested": "sh -c", "agents": "claude"} {
		t.Cleanup(func() { b.Try("tmux", "-L", name, "kill-server") })
		pane := b.Pane("sh", "-c", fmt.Sprintf("TMUX= %s 'tmux -L %s new-session -s inner'", attach, name))
		b.Sees(pane, "[inner]")
		rig.NextSecond()
		b.Type(pane, "try "+name+"\r")
		rig.Eventually(t, name+" has been tried", func() bool { return b.Exists("~/" + name) })
	}
	wantOutcome(b, "nested", approved)
	wantOutcome(b, "agents", "only a person decides")
}

func TestAnEarlierKeyDoesNotCoverASentCommand(t *testing.T) {
	t.Parallel()
	b := approvalBox(t)
	shell := b.Pane("sh")
	rig.NextSecond()
	b.Type(shell, "sleep 3; echo >~/slept\r")
	wantOutcome(b, "slept", "")
	b.Press(shell, "try sent", "Enter")
	wantOutcome(b, "sent", notTyped)
	wantOutcome(b, "sent", "parley top")
}

func TestAFreshKeyDoesNotCoverASentCommand(t *testing.T) {
	t.Parallel()
	b := approvalBox(t)
	for _, target := range []string{"staging", "prod"} {
		b.As("job").Parley("report", "--action", "deploy", "--target", target)
	}
	const approve = "parley decision approve m1 m2 >~/part 2>&1; mv ~/part ~/"
	shell := b.Pane("sh")
	rig.NextSecond()
	b.Type(shell, "echo >~/key\r")
	wantOutcome(b, "key", "")
	b.Press(shell, approve+"sent", "Enter")
	wantOutcome(b, "sent", "with send-keys")
	b.Parley("decision", "list").Want(t, "!decisions.0")
	b.Type(shell, approve+"typed\r")
	wantOutcome(b, "typed", approved)
}

func TestOneKeyCoversEveryIDOfItsCommand(t *testing.T) {
	t.Parallel()
	b := approvalBox(t)
	for _, target := range []string{"staging", "prod"} {
		b.As("job").Parley("report", "--action", "deploy", "--target", target)
	}
	// With this tmux the person turns to another window as soon as parley has looked.
	b.Write("~/turning/tmux", "#!/bin/sh\nPATH=${PATH#*:}\ntmux \"$@\"\ncase $* in *list-clients*) tmux new-window ;; esac\n")
	b.Run("chmod", "+x", b.Path("~/turning/tmux"))
	shell := b.Pane("sh")
	rig.NextSecond()
	b.Type(shell, "PATH=~/turning:$PATH parley decision approve m1 m2 >~/part 2>&1; echo status $? >>~/part; mv ~/part ~/both\r")
	wantOutcome(b, "both", "status 0")
}

func TestOnlyAnAttachedScreenApproves(t *testing.T) {
	rig.Need(t, "screen", "screen")
	b := approvalBox(t)
	b = b.With("SCREENDIR=" + b.Path("~/screens"))
	b.Run("claude", "screen -dm try detached")
	wantOutcome(b, "detached", notTyped)
	pane := b.Pane("screen", "-q", "sh", "-c", "echo ready; read -r _; try attached")
	b.Sees(pane, "ready")
	rig.NextSecond()
	b.Type(pane, "\r")
	wantOutcome(b, "attached", approved)
}

func TestAPersonApprovesOverSSH(t *testing.T) {
	rig.Need(t, "ssh", "openssh-client")
	rig.Need(t, "/usr/sbin/sshd", "openssh-server")
	if !rig.Namespaced() {
		t.Skip("sshd needs a network and mounts of its own")
	}
	b := approvalBox(t)
	key := b.Path("~/key")
	b.Run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
	b.Write("~/sshd_config", fmt.Sprintf("ListenAddress 127.0.0.1:2222\nHostKey %[1]s\nAuthorizedKeysFile %[1]s.pub\n"+
		"StrictModes no\nPidFile none\nUsePAM no\nPermitUserRC no\nSetEnv %[2]s\n", key, strings.Join(b.Env[:3], " ")))
	// The server gets an empty /run, and an account whose home is the box's.
	b.Write("~/passwd", "root:*:0:0::"+b.Home+":/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n")
	const serve = "mount -t tmpfs none /run && mkdir /run/sshd && mount --bind ~/passwd /etc/passwd && exec /usr/sbin/sshd -D -f ~/sshd_config"
	server := b.Command(t.Context(), "unshare", "--mount", "sh", "-c", serve)
	rig.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // It is killed.

	login := "ssh -tt -F /dev/null -i " + key + " -p 2222 " +
		"-o IdentityAgent=none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 127.0.0.1 "
	rig.Eventually(t, "sshd answers", func() bool { return b.Try("sh", "-c", login+"true").Code == 0 })
	b.Run("sh", "-c", login+"try remote")
	wantOutcome(b, "remote", approved)
	b.Run("claude", login+"try agents")
	wantOutcome(b, "agents", "an agent is running ssh")
}

func TestADecisionStaysWithItsRepositoryAndCommit(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		// An MCP server takes a harness that it does not know to be called mcp.
		b.Repo().Write("~/.config/parley/config.toml", strings.Replace(standIns, "harness.bot", "harness.mcp", 1))
		other := b.In("~/other").Repo()
		b.Parley("unit", "register", "--standing", "--handle", "me")
		b.Parley("unit", "spawn", "--harness", "mcp", "--handle", "w", "--worktree")
		w := b.In(".parley/worktrees/w").As("w")
		approve := func(target string) []string {
			request := w.Parley("report", "--action", "merge", "--target", target, "--body", "secret plans").Text("id")
			id := b.Person().Parley("decision", "approve", request).Text("id")
			return []string{"parley", "decision", "use", id, "--action", "merge", "--target", target}
		}
		use := approve("main")
		other.As("w").Exits(5, rig.Stderr("holds only in the repository"), use...)
		w.Write("README", "unseen\n")
		w.Exits(5, rig.Stderr("holds only for a clean worktree", "dirty"), use...)
		w.Run("git", "commit", "-qam", "unseen")
		w.Exits(5, rig.Stderr("holds only for a clean worktree"), use...)
		useByTool := func() rig.JSON {
			arguments := object{"id": "d1", "action": "merge", "target": "main"}
			result, err := connectMCP(t, w).CallTool(t.Context(), &mcp.CallToolParams{Name: "decision_use", Arguments: arguments})
			rig.Must(t, err)
			return rig.ParseJSON(result.Content[0].(*mcp.TextContent).Text)
		}
		rig.Contains(t, useByTool().Text("error.message"), "holds only for a clean worktree")
		w.Run("git", "reset", "-q", "--hard", "HEAD~")
		useByTool().Want(t, "state=spent")

		use = approve("main")
		w.Parley("unit", "spawn", "--harness", "mcp", "--handle", "kid")
		w.Parley("decision", "relay", "d2", "--to", "kid")
		w.Write("unseen", "")
		w.As("kid").Exits(5, rig.Stderr("holds only for a clean worktree"), use...)
		rig.Must(t, os.Remove(w.Path("unseen")))
		w.As("kid").Run(use...)

		rig.Must(t, os.Symlink("..", w.Path("link")))
		w.Run("sh", "-c", "git add link && git commit -qm link")
		use = approve("./")
		w.Exits(5, rig.Stderr("link is a symbolic link"), append(use, "--target", "./link/README")...)
		w.Run(append(use, "--target", "./README")...)

		w.Parley("report", "--action", "drop", "--target", "db")
		other.Run("fire", "s", "UserPromptSubmit", `"cwd":"`+other.Dir+`"`)
		stranger := other.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s")
		stranger.Parley("decision", "list").Want(t, "!decisions.0", "!requests.0")
		stranger.Exits(3, rig.Stderr("no decision has the id"), "parley", "decision", "show", "d1")
		other.Parley("decision", "list", "--limit", "2").Want(t, "decisions.0.id=d2", "decisions.1.id=d3", "requests.0.target=db")
	})
}
