package setup

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/git"
	"github.com/parley/parley/internal/harness"
	"github.com/parley/parley/internal/hook"
	"github.com/parley/parley/internal/hub"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/unit"
)

// Finding is the result of one of doctor's checks.
type Finding struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok, note or problem
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func problem(name string, err error) Finding {
	described := fault.From(err)
	return Finding{name, "problem", described.Message, described.Hint}
}

// Doctor checks the set-up, and changes no harness's files.
func Doctor(ctx context.Context, hubFlag, version string) []Finding {
	settings, err := config.Load()
	if err != nil {
		return []Finding{problem("config", err)}
	}
	location, err := settings.HubLocation(hubFlag)
	if err != nil {
		return []Finding{problem("config", err)}
	}
	findings := checkHub(ctx, location)
	if !isOnPath() {
		findings = append(findings, Finding{"path", "problem", "this binary is not the parley on the PATH", "put its directory first on your PATH"})
	}
	if _, err := exec.LookPath("tmux"); err != nil {
		findings = append(findings, Finding{"tmux", "note", "it is not installed, so agents can be spawned only inside herdr", "install tmux"})
	}
	for _, program := range settings.Notify[:min(1, len(settings.Notify))] {
		if _, err := exec.LookPath(program); err != nil {
			findings = append(findings, Finding{"notify", "problem", err.Error(), "correct notify in " + config.File()})
		}
	}
	found, _ := Options{}.harnesses() // Only a name can be wrong.
	if len(found) == 0 {
		findings = append(findings, Finding{"harness", "note", "no agent CLI is on the PATH", ""})
	}
	for _, h := range found {
		findings = append(findings, checkHarness(h, Options{Harnesses: []string{h.Name}, Hub: location, Version: version, DryRun: true}))
	}
	return findings
}

func checkHub(ctx context.Context, location string) []Finding {
	var owners []unit.Unit
	h, err := hub.Open(ctx, location)
	if err == nil {
		err = h.Write(ctx, func(tx *hub.Tx) error {
			owners, err = unit.Owners(tx)
			return err
		})
	}
	if err != nil {
		return []Finding{problem("hub", err)}
	}
	owner := Finding{"owner", "ok", strings.Join(unit.Handles(owners), ", "), ""}
	if len(owners) == 0 {
		owner = Finding{"owner", "problem", "there is none, so reports have nowhere to go", "parley unit register --standing --handle NAME"}
	}
	return []Finding{{"hub", "ok", h.String(), ""}, owner}
}

func checkHarness(h harness.Harness, o Options) Finding {
	report, err := Run(o)
	if err != nil {
		return problem(h.Name, err)
	}
	if n := len(report.Changes); n > 0 {
		detail := fmt.Sprintf("%s missing or out of date, such as %s", text.Count(n, "file"), report.Changes[0].Path)
		return Finding{h.Name, "problem", detail, "parley init --harness " + h.Name}
	}
	var fired []string
	ever := false
	for _, event := range h.Hooks.Events {
		when := "never"
		if at := hook.LastFired(h.Name, event.Name); !at.IsZero() {
			when, ever = text.Age(time.Since(at))+" ago", true
		}
		fired = append(fired, event.Name+" "+when)
	}
	if !ever {
		return Finding{h.Name, "note", "hooks and skills are installed, but no hook has fired yet", strings.Join(append(report.Steps, "send it a prompt"), "; then ")}
	}
	return Finding{h.Name, "ok", "hooks last fired: " + strings.Join(fired, ", "), ""}
}

// Remains lists what --remove leaves for the person to delete.
func Remains(ctx context.Context, h *hub.Hub, dir string) ([]string, error) {
	var units []unit.Unit
	err := h.Read(ctx, func(tx *hub.Tx) (err error) {
		units, err = unit.Spawned(tx)
		return err
	})
	remains, checkouts := []string{"the hub at " + h.String(), "parley's own files in " + config.DataDir()}, []string{dir}
	for _, u := range units {
		if !u.Worktree.IsZero() {
			remains = append(remains, "the worktree "+u.Worktree.Path)
		}
		checkout, _, _ := strings.Cut(u.Dir, "/"+git.WorktreesDir+"/")
		checkouts = append(checkouts, checkout)
	}
	slices.Sort(checkouts)
	for _, checkout := range slices.Compact(checkouts) {
		repo, notGit := git.Open(ctx, checkout)
		if notGit != nil {
			continue
		}
		refs, _ := repo.Run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads/parley", "refs/parley")
		for ref := range strings.FieldsSeq(refs) {
			if line := ref + " in " + repo.Common; !slices.Contains(remains, line) {
				remains = append(remains, line)
			}
		}
	}
	return remains, err
}
