package harness

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAPatternMayMatchUnlessItCannot(t *testing.T) {
	reading := Reading{Paths: []string{"/home/u/app/private/Plan.md"}}
	for pattern, want := range map[string]bool{
		"./private/**": true, "**/*.md": true, "//home/u/**": true, "~/app/private/plan.md": true, "private/": true, "*": true,
		"[!x]lan.md": true, "*.{md,txt}": true, "[": true,
		"./.env": false, "**/*.pem": false, "private/*.txt": false, "~/.ssh/**": false, "plan": false,
		"**/*.{pem,key}": false, "*$py.class": false, `\#*\#`: false,
	} {
		if reading.mayMatch(Denial{Pattern: pattern}) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}

func TestEachSourceOfAHarnessesRulesIsRead(t *testing.T) {
	const (
		denies     = `{"permissions":{"deny":["Read(./private/**)"]}}`
		readPolicy = "[[rule]]\ntoolName = ['glob', 'read_file']\ndecision = 'deny'"
	)
	for name, c := range map[string]struct {
		harness       Harness
		file, content string
		args          []string
		want          bool
	}{
		"no rules":            {harness: claude()},
		"another file":        {claude(), ".claude/settings.json", `{"permissions":{"deny":["Read(./.env)","Bash"]}}`, nil, false},
		"the user's":          {claude(), ".claude/settings.json", denies, nil, true},
		"the project's":       {claude(), "app/.claude/settings.local.json", `{"permissions":{"ask":["Read"]}}`, nil, true},
		"broken settings":     {claude(), "app/.claude/settings.json", `{"permissions":`, nil, true},
		"a hook on reading":   {claude(), ".claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Edit|Read.*"}]}}`, nil, true},
		"inline settings":     {harness: claude(), args: []string{"--settings", denies}, want: true},
		"a flag":              {harness: claude(), args: []string{"--disallowedTools", "Bash(git *)", "Edit,Read(private/*)"}, want: true},
		"an ignore file":      {gemini(), "app/.geminiignore", "\ufeff# ours\r\nprivate/\r\n", nil, true},
		"an inner one":        {gemini(), "app/private/.gitignore", "*.md\n", nil, true},
		"the checkout's name": {gemini(), "app/.gitignore", "app\n*$py.class\n", nil, false},
		"a hook on all":       {claude(), ".claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"*"},{"matcher":""}]}}`, nil, false},
		"one outside":         {gemini(), ".gitignore", "*\n", nil, false},
		"a policy":            {gemini(), ".gemini/policies/mine.toml", readPolicy, nil, true},
		"parley's own policy": {gemini(), ".gemini/policies/parley.toml", geminiMCPRule, nil, false},
		"an excluded tool":    {gemini(), ".gemini/settings.json", `{"tools":{"exclude":["read_file"]}}`, nil, true},
		"Copilot's flag":      {harness: copilot(), args: []string{"--deny-tool=read(private/plan.md)"}, want: true},
		"Copilot's settings":  {copilot(), ".copilot/settings.json", denies, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			for _, variable := range c.harness.AccountVariables {
				t.Setenv(variable, "")
			}
			if c.file != "" {
				path := filepath.Join(home, c.file)
				rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
				rig.Must(t, os.WriteFile(path, []byte(c.content), 0o600))
			}
			reading := Reading{Paths: []string{home + "/app/private/plan.md"}, Dir: home + "/app", args: c.args}
			patterns, err := c.harness.ReadDenials(reading)
			if got := err != nil || slices.ContainsFunc(patterns, reading.mayMatch); got != c.want {
				t.Errorf("want %v, from %q and %v", c.want, patterns, err)
			}
		})
	}
}

func TestAWorktreeHasTheRulesOfItsMainCheckout(t *testing.T) {
	root := t.TempDir()
	rig.Must(t, os.MkdirAll(root+"/main/.claude", 0o700))
	rig.Must(t, os.WriteFile(root+"/main/.claude/settings.local.json", []byte(`{"permissions":{"deny":["Read(./hr/**)"]}}`), 0o600))
	t.Setenv("CLAUDE_CONFIG_DIR", root)
	reading := Reading{Paths: []string{root + "/linked/hr/pay"}, Dir: root + "/linked", MainCheckout: root + "/main"}
	denials, err := claudeReadDenials(reading)
	if err != nil || !slices.ContainsFunc(denials, reading.mayMatch) {
		t.Fatal(denials, err)
	}
}

func TestTheTokensDirectoryIsNamedFromHomeHoweverThatIsSpelled(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "")
	for _, home := range []string{"/home/u", "/home/u/", "/home//u"} {
		t.Setenv("HOME", home)
		if got := notifyDirMention(); got != ".local/share/parley/notify" {
			t.Errorf("HOME=%s: got %s", home, got)
		}
	}
}
