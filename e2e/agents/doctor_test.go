//go:build agents

package agents

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// takeTurn has a CLI answer one prompt with the user's settings, and exit.
func takeTurn(b *rig.Box, agent string) {
	b.T.Helper()
	switch agent {
	case "codex":
		b.Run(agent, "exec", "Hello.")
	case "opencode":
		b.Run(agent, "run", "Hello.")
	default:
		b.Run(agent, "-p", "Hello.")
	}
}

func hooksHaveFired(b *rig.Box) bool {
	marks, _ := os.ReadDir(b.Path("~/.local/share/parley/fired"))
	return len(marks) > 0
}

func replaceInCodexConfig(b *rig.Box, old, with string) {
	b.T.Helper()
	const file = "~/.codex/config.toml"
	rig.Contains(b.T, b.Read(file), old)
	b.Write(file, strings.ReplaceAll(b.Read(file), old, with))
}

func TestDoctorPassesAWorkingSetUp(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, _ *rig.Model) {
		takeTurn(b.Init(), name)
		if !hooksHaveFired(b) {
			t.Fatal("no hook has fired")
		}
		for _, check := range b.Parley("doctor").Want(t, "checks.0.status=ok").List("checks") {
			if check.Text("name") == "notifications" { // They are off until a person sets them up.
				check.Want(t, "status=note")
				continue
			}
			check.Want(t, "status=ok")
		}
		rig.Contains(t, b.Run("parley", "doctor"), name+" version: ", "; tested with ")
	})
}

// Each case also shows that the setting does silence the real program's hooks.
func TestDoctorFindsHooksThatAreOff(t *testing.T) {
	set := func(file, member string, value any) func(*rig.Box) {
		return func(b *rig.Box) { b.Set(file, member, value) }
	}
	managed := func(program, file, content string) func(*rig.Box) {
		return func(b *rig.Box) {
			b.Write("~/etc/"+file, content)
			overlayEtc(b, program)
			overlayEtc(b, "parley")
		}
	}
	for _, c := range []struct {
		agent, says string
		turnOff     func(*rig.Box)
		env         []string
		mayFire     bool // The setting is documented, but the program ignores it for hook files.
	}{
		{agent: "claude", says: "disableAllHooks", turnOff: set("~/.claude/settings.json", "disableAllHooks", true)},
		{agent: "claude", says: "disableAllHooks", turnOff: set(".claude/settings.local.json", "disableAllHooks", true)},
		{
			agent:   "claude",
			says:    "allowManagedHooksOnly",
			turnOff: managed("claude", "claude-code/managed-settings.json", `{"allowManagedHooksOnly":true}`),
		},
		{
			agent:   "claude",
			says:    "strictPluginOnly",
			turnOff: managed("claude", "claude-code/managed-settings.d/a.json", `{"strictPluginOnlyCustomization":["hooks"]}`),
		},
		{agent: "claude", says: "CLAUDE_CODE_SAFE_MODE", env: []string{"CLAUDE_CODE_SAFE_MODE=1"}},
		{agent: "claude", says: "CLAUDE_CODE_SIMPLE", env: []string{"CLAUDE_CODE_SIMPLE=1"}},
		{agent: "codex", says: "not trusted", turnOff: func(b *rig.Box) { replaceInCodexConfig(b, "sha256:", "sha256:0") }},
		{
			agent:   "codex",
			says:    "disabled",
			turnOff: func(b *rig.Box) { replaceInCodexConfig(b, "trusted_hash", "enabled = false\ntrusted_hash") },
		},
		{
			agent:   "codex",
			says:    "Codex does not load",
			turnOff: func(b *rig.Box) { replaceInCodexConfig(b, "[features]", "[features]\nhooks = false") },
		},
		{agent: "codex", says: "Codex does not load", turnOff: managed("codex", "codex/requirements.toml", "allow_managed_hooks_only = true\n")},
		{agent: "gemini", says: "hooksConfig.enabled", turnOff: set("~/.gemini/settings.json", "hooksConfig", map[string]any{"enabled": false})},
		{
			agent:   "gemini",
			says:    "parley's extension is disabled",
			turnOff: func(b *rig.Box) { b.Run("gemini", "extensions", "disable", "--scope", "workspace", "parley") },
		},
		{agent: "copilot", says: "disableAllHooks", turnOff: set("~/.copilot/settings.json", "disableAllHooks", true), mayFire: true},
		{agent: "copilot", says: "disableAllHooks", turnOff: set(".github/copilot/settings.json", "disableAllHooks", true)},
		{agent: "opencode", says: "OPENCODE_PURE", env: []string{"OPENCODE_PURE=1"}},
	} {
		t.Run(c.agent+" "+c.says, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents(c.agent)
			b = b.Init().With(c.env...)
			if c.turnOff != nil {
				c.turnOff(b)
			}
			takeTurn(b, c.agent)
			m.Hears(t, "Hello.")
			if hooksHaveFired(b) && !c.mayFire {
				t.Fatal("its hooks still fire")
			}
			b.Exits(1, rig.Stdout("problem "+c.agent+" hooks: "+c.says), "sh", "-c", "parley doctor")
		})
	}
}

func TestDoctorNotesCopilotsListOfDisabledHooks(t *testing.T) {
	b, _ := rig.NewBox(t).Repo().WithAgents("copilot")
	b.Set("~/.copilot/settings.json", "disabledHooks", []string{"0123abcd"})
	rig.Contains(t, b.Init().Run("parley", "doctor"), "note    copilot hooks: disabledHooks")
}

func TestAPipedReportLeavesCodexsSandbox(t *testing.T) {
	const cannotWrite = "problem codex sandbox: it cannot write the hub"
	for name, c := range map[string]struct {
		codexSetUp
		initSays, doctorSays string // if it cannot be delivered
		doctorCode           int
	}{
		"own permissions":           {codexSetUp: codexSetUp{top: chooseOwn, tables: ownProfile}},
		"own read-only permissions": {codexSetUp: codexSetUp{top: chooseOwn, tables: "[permissions.own]\nextends = ':read-only'\n"}},
		"workspace permissions": {
			codexSetUp: codexSetUp{top: "default_permissions = ':workspace'"},
			initSays:   `permissions.mine.extends = ":workspace"`,
			doctorSays: cannotWrite,
			doctorCode: 1,
		},
		"system permissions": {
			codexSetUp: codexSetUp{system: chooseOwn + "\n" + ownProfile},
			initSays:   "[permissions.own.filesystem]",
			doctorSays: cannotWrite,
			doctorCode: 1,
		},
		"roots in a project": {codexSetUp: codexSetUp{project: ownRoots}, doctorSays: cannotWrite, doctorCode: 1},
		"read-only":          {codexSetUp: codexSetUp{top: "sandbox_mode = 'read-only'"}, doctorSays: "note    codex sandbox: it is read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			b, m := c.box(t)
			if c.system != "" {
				overlayEtc(b, "parley")
			}
			rig.Contains(t, b.Run("sh", "-c", "parley init --owner me"), cmp.Or(c.initSays, "the mailbox me is ready"))
			b.TrustCodexHooks()
			m.On("codex", "Hello.", rig.Step{Run: `echo finished | parley report --body-file -; echo "status $?"`})
			takeTurn(b, "codex")
			delivered := strings.Contains(m.Hears(t, "status ").New, "status 0")
			doctor := b.Exits(c.doctorCode, rig.Stdout(cmp.Or(c.doctorSays, "codex: hooks last fired")), "sh", "-c", "parley doctor").Stdout
			wantDelivered := c.doctorSays == ""
			doctorWarns := strings.Contains(doctor, "codex sandbox")
			if delivered != wantDelivered || doctorWarns == delivered {
				t.Fatalf("delivered is %v, and doctor says:\n%s", delivered, doctor)
			}
		})
	}
}

func TestDoctorInTheHomeDirectoryIsNotFooledByIt(t *testing.T) {
	b, _ := codexSetUp{top: "default_permissions = ':workspace'"}.box(t)
	b.Init().In(b.Home).Exits(1, rig.Stdout("problem codex sandbox: it cannot write the hub"), "parley", "doctor")
}

func TestRemovalKeepsCodexsTrustInTheUsersHooks(t *testing.T) {
	b, _ := rig.NewBox(t).Repo().WithAgents("codex")
	b.Parley("init", "--owner", "me")
	hooks := rig.ParseJSON(b.Read("~/.codex/hooks.json")).At("hooks").Value.(map[string]any)
	own := rig.ParseJSON(fmt.Sprintf(`{"hooks":[{"type":"command","command":"echo ran >>%s"}]}`, b.Path("~/log"))).Value
	hooks["UserPromptSubmit"] = append(hooks["UserPromptSubmit"].([]any), own)
	b.Set("~/.codex/hooks.json", "hooks", hooks)
	b.TrustCodexHooks()

	for i, args := range [][]string{{"init", "--remove"}, {"init"}} {
		b.Parley(args...)
		takeTurn(b, "codex")
		if runs := strings.Count(b.Read("~/log"), "ran"); runs != i+1 {
			t.Fatalf("after %v the user's hook has run %d times, with:\n%s", args, runs, b.Read("~/.codex/hooks.json"))
		}
	}
	// parley's own are back in their places, and so are trusted as before.
	rig.Contains(t, b.Run("parley", "doctor"), "codex: hooks last fired")
}

func TestDoctorTriesAHubsServerFromCodexsSandbox(t *testing.T) {
	b, _ := rig.NewBox(t).On("postgres").Repo().WithAgents("codex")
	rig.Contains(t, b.Init().Run("parley", "doctor"), "note    codex sandbox: it cannot reach the hub's server")
	b.Write("~/.codex/config.toml", b.Read("~/.codex/config.toml")+"[sandbox_workspace_write]\nnetwork_access = true\n")
	if said := b.Run("parley", "doctor"); strings.Contains(said, "codex sandbox") {
		t.Fatalf("with the network allowed, doctor says:\n%s", said)
	}
}

func TestDoctorFollowsCodexsEnvironmentPolicy(t *testing.T) {
	for policy, says := range map[string]string{
		"inherit = 'core'":                 "its commands use another hub",
		"set = { PATH = '/usr/bin:/bin' }": "its commands do not find this parley",
	} {
		t.Run(says, func(t *testing.T) {
			b, _ := codexSetUp{tables: "[shell_environment_policy]\n" + policy + "\n"}.box(t)
			b = b.With("XDG_STATE_HOME="+b.Path("~/state"), "PARLEY_HUB=")
			b.Init().Exits(1, rig.Stdout("problem codex sandbox: "+says), "parley", "doctor")
		})
	}
}

func TestDoctorReadsCodexsProfileForHooks(t *testing.T) {
	b, _ := codexSetUp{profile: "[features]\nhooks = false\n", args: "'--profile', 'work'"}.box(t)
	b.Init().Exits(1, rig.Stdout("problem codex hooks: Codex does not load"), "parley", "doctor")
}

func TestDoctorAsksWhetherCodexUsesALoginShell(t *testing.T) {
	b, _ := codexSetUp{top: "allow_login_shell = false"}.box(t)
	b.Init()
	b.Write("~/.profile", "PATH=/usr/bin:/bin\n")
	b.Write("~/.bash_profile", "PATH=/usr/bin:/bin\n")
	rig.Contains(t, b.Run("parley", "doctor"), "note    login shell")
	replaceInCodexConfig(b, "allow_login_shell = false", "")
	b.Exits(1, rig.Stdout("problem login shell"), "parley", "doctor")
}

func TestDoctorKnowsThatDenialsKeepCommandsInCodexsSandbox(t *testing.T) {
	profile := chooseOwn + "\n[permissions.own]\nextends = ':read-only'\n[permissions.own.filesystem]\n'MINE' = 'deny'\n"
	b, _ := codexSetUp{project: profile}.box(t)
	b.Init().Exits(1, rig.Stdout("problem codex sandbox: it cannot write the hub, and its deny rules"), "parley", "doctor")
}
