//go:build agents

package agents

import (
	"slices"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// look is one row of the matrix: a terminal, a version, or a CLI's own settings.
type look struct {
	name     string
	terminal rig.Terminal
	newTmux  bool
	older    bool
	env      []string
	// settings are for the CLI's JSON file, by dotted path, and toml is for Codex's.
	settings map[string]any
	toml     string
	args     []string
	// noDialogs is set when the look has no permission dialogs.
	noDialogs bool
	// noInputBox is set when parley recognises no input box, and so can only post.
	noInputBox bool
	// needsCursor is set when only a visible cursor tells the input box from a dialog.
	needsCursor bool
	// always puts the look in the sample.
	always bool
	// unwakeable is what parley has to say of a look that it cannot wake.
	unwakeable string
}

// commonLooks are tried with every CLI.
var commonLooks = []look{
	{name: "3.3a-detached", terminal: rig.Terminal{Detached: true}},
	{name: "3.3a-dark"},
	{name: "3.3a-light", terminal: rig.Terminal{Light: true}},
	{name: "3.3a-no-color", env: []string{"NO_COLOR=1"}},
	{name: "3.3a-50-columns", terminal: rig.Terminal{Columns: 50}},
	{name: "3.6-detached", newTmux: true, terminal: rig.Terminal{Detached: true}},
	{name: "3.6-dark", newTmux: true},
	{name: "3.6-light", newTmux: true, terminal: rig.Terminal{Light: true}},
	{name: "3.6-no-color", newTmux: true, env: []string{"NO_COLOR=1"}},
	{name: "3.6-50-columns", newTmux: true, terminal: rig.Terminal{Columns: 50}},
	{name: "older", older: true, newTmux: true, always: true},
	{name: "older-detached", older: true, terminal: rig.Terminal{Detached: true}},
}

// mimic is a status line of many rows that looks like all that parley looks for.
var mimic = map[string]any{
	"type": "command",
	"command": `printf '%s\n' '────────' '❯ ' '────────' ` +
		`'Do you want to proceed?' '❯ 1. Yes' 'esc to cancel' '┃' '> ' 'main ✓' '$0.42'`,
}

// ownLooks are the settings of each CLI that change its screen or its permissions.
var ownLooks = map[string][]look{
	"claude": {
		{name: "vim", settings: map[string]any{"editorMode": "vim"}},
		{name: "status-line", always: true, settings: map[string]any{"statusLine": mimic}},
		{
			name:     "inline",
			settings: map[string]any{"tui": "default", "prefersReducedMotion": true, "spinnerTipsEnabled": false, "theme": "light-ansi"},
			env:      []string{"CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1"},
			args:     []string{"--name", "a name"},
		},
		{name: "screen-reader", args: []string{"--ax-screen-reader"}},
		{name: "plan-mode", args: []string{"--permission-mode", "plan"}, noDialogs: true},
		{
			name:       "bypass",
			always:     true,
			args:       []string{"--dangerously-skip-permissions"},
			settings:   map[string]any{"skipDangerousModePermissionPrompt": true},
			env:        []string{"IS_SANDBOX=1"},
			noDialogs:  true,
			unwakeable: "crossSessionInbound",
		},
		{
			name:      "bypass-accept",
			args:      []string{"--dangerously-skip-permissions"},
			settings:  map[string]any{"skipDangerousModePermissionPrompt": true, "crossSessionInbound": "accept"},
			env:       []string{"IS_SANDBOX=1"},
			noDialogs: true,
		},
		{name: "hold", settings: map[string]any{"crossSessionInbound": "hold"}, unwakeable: "crossSessionInbound"},
		{name: "refuse", settings: map[string]any{"crossSessionInbound": "refuse"}, unwakeable: "crossSessionInbound"},
	},
	"codex": {
		{name: "vim", toml: "tui.vim_mode_default = true"},
		{name: "inline", always: true, toml: `tui = { alternate_screen = "never", animations = false, terminal_title = [], status_line = [] }`},
		{name: "raw-output", toml: `tui = { raw_output_mode = true, status_line = ["model", "current-dir", "git-branch", "context-remaining"] }`},
		{name: "no-paste-burst", toml: "disable_paste_burst = true\nmodel_reasoning_effort = \"xhigh\""},
		{name: "read-only", toml: `sandbox_mode = "read-only"`},
		{name: "full-access", args: []string{"--dangerously-bypass-approvals-and-sandbox"}, noDialogs: true},
	},
	"gemini": {
		{name: "vim", always: true, settings: map[string]any{"general.vimMode": true}},
		{name: "bare", always: true, settings: map[string]any{
			"ui.dynamicWindowTitle": false, "ui.hideFooter": true, "ui.hideBanner": true, "ui.hideTips": true, "ui.hideContextSummary": true,
			"ui.showShortcutsHint": false, "ui.showSpinner": false, "ui.useBackgroundColor": false, "hooksConfig.notifications": false,
		}},
		{
			name: "full-screen",
			settings: map[string]any{
				"ui.useAlternateBuffer": true,
				"ui.hideWindowTitle":    true,
				"ui.loadingPhrases":     "all",
				"ui.showMemoryUsage":    true,
			},
		},
		{name: "terminal-buffer", settings: map[string]any{"ui.terminalBuffer": true, "ui.showStatusInTitle": true}},
		{name: "screen-reader", settings: map[string]any{"ui.accessibility.screenReader": true}},
		{name: "auto-edit", settings: map[string]any{"general.defaultApprovalMode": "auto_edit"}, noDialogs: true},
		{name: "yolo", args: []string{"--yolo"}, noDialogs: true},
	},
	"opencode": {
		{name: "system-theme", settings: map[string]any{"theme": "system"}},
		{name: "mini", args: []string{"--mini"}, noInputBox: true, always: true},
		{name: "plan-agent", args: []string{"--agent", "plan"}, noDialogs: true},
		{name: "auto", args: []string{"--auto"}, noDialogs: true},
	},
	"copilot": {
		{name: "vim", settings: map[string]any{"editorMode": "vim"}},
		{name: "status-line", always: true, needsCursor: true, settings: map[string]any{"statusLine": mimic}},
		{
			name: "bare",
			settings: map[string]any{
				"theme":               "default",
				"scrollbar":           false,
				"mouse":               false,
				"tabs.enabled":        false,
				"banner":              "never",
				"updateTerminalTitle": false,
				"compactPaste":        false,
			},
		},
		{name: "screen-reader", settings: map[string]any{"screenReader": true}},
		{name: "experimental", settings: map[string]any{"experimental": true, "streamerMode": true}},
		{name: "plan-mode", settings: map[string]any{"defaultMode": "plan"}, noDialogs: true},
		{name: "allow-all", args: []string{"--allow-all"}, noDialogs: true},
	},
}

var settingsFiles = map[string]string{
	"claude":   "~/.claude/settings.json",
	"gemini":   "~/.gemini/settings.json",
	"opencode": "~/.config/opencode/tui.json",
	"copilot":  "~/.copilot/settings.json",
}

func looksOf(name string) []look { return slices.Concat(commonLooks, ownLooks[name]) }

// box is a machine on which a CLI has this look.
func (l look) box(t *testing.T, name string) (*rig.Box, *rig.Model) {
	t.Helper()
	b := rig.NewBox(t).Repo().Through(l.terminal).With(l.env...)
	if l.newTmux {
		b = b.Using(rig.RecentTmux)
	}
	release := rig.Pinned
	if l.older {
		release = rig.Older
	}
	b, m := b.WithRelease(release, name)
	for path, value := range l.settings {
		b.Set(settingsFiles[name], path, value)
	}
	if l.toml != "" {
		b.Write("~/.codex/config.toml", l.toml+"\n"+b.Read("~/.codex/config.toml"))
	}
	return b.Init(), m
}
