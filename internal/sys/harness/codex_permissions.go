package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// codexLimit is the most that parley lets a session of Codex do.
type codexLimit struct {
	write  bool   // the session may write its workspace and the temporary directories
	hubDir string // the session may write this, if the user's permission profile allows it
	inPane bool   // a person may trust the project after the session has started
}

// limitTo gives the arguments that hold a session to a limit. -s would replace the
// user's permission profile, and so lift its denials. Where there is one, the session
// gets a narrowed copy of it.
func (q codexQuery) limitTo(ctx context.Context, limit codexLimit) ([]string, error) {
	sandbox, err := q.sandbox(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what Codex's settings deny: %w", err)
	}
	if limit.inPane && sandbox.awaitsTrust {
		return nil, fault.New(fault.Refused, "cannot keep the permissions in this project's .codex/config.toml until Codex trusts it; "+
			"start codex here once, and trust it")
	}
	name := sandbox.permissions
	if name == "" || isBuiltInCodexProfile(name) { // These deny no reading.
		if limit.write {
			return []string{"-s", "workspace-write"}, nil
		}
		return []string{"-s", "read-only"}, nil
	}
	refuse := func(cause string) error {
		return fault.New(fault.Refused,
			"cannot keep the limits of Codex's permission profile %q: %s; use another harness, or another profile", name, cause)
	}
	if sandbox.isImposed {
		return nil, refuse("managed settings allow no narrower one in its place")
	}
	profile, err := flattenCodexProfile(sandbox.profiles, name)
	if err != nil {
		return nil, refuse(err.Error())
	}
	limit.narrow(profile)

	// Codex would merge in any profile of the same name, such as a project's.
	copyName := "parley-" + rand.Text()
	definition, err := codexOverride("profile", profile)
	if err != nil {
		return nil, err
	}
	definition = "permissions." + copyName + strings.TrimPrefix(definition, "profile")
	choice := "default_permissions=" + text.JSON(copyName)
	writes, err := q.withOverrides(definition, choice).canWrite(ctx, q.dir)
	if err != nil {
		return nil, refuse(err.Error())
	}
	switch {
	case limit.write && !writes:
		return nil, refuse("it does not let :workspace_roots be written")
	case !limit.write && writes:
		return nil, refuse("a read-only copy of it can still write " + q.dir)
	}
	return []string{"-c", definition, "-c", choice}, nil
}

func isBuiltInCodexProfile(name string) bool { return strings.HasPrefix(name, ":") }

// flattenCodexProfile merges a profile with those that it extends. The result extends a
// built-in one, or none.
func flattenCodexProfile(profiles object, name string) (object, error) {
	var chain []object
	for name != "" && !isBuiltInCodexProfile(name) {
		profile, isDefined := profiles[name].(object)
		if !isDefined {
			return nil, fmt.Errorf("%q is not defined in settings that parley can read", name)
		}
		if len(chain) == len(profiles) {
			return nil, fmt.Errorf("%q extends itself", name)
		}
		chain = append(chain, profile)
		name, _ = profile["extends"].(string)
	}
	flat := object{}
	for _, profile := range slices.Backward(chain) {
		mergeTables(flat, profile)
	}
	delete(flat, "extends")
	if name != "" {
		flat["extends"] = name
	}
	return flat, nil
}

// narrow removes from a flattened profile whatever exceeds the limit. A session in a pane
// keeps its access to the hub, because Codex lets no command out of a sandbox that denies reading.
func (l codexLimit) narrow(profile object) {
	needsHubServer := l.inPane && l.hubDir == ""
	if !needsHubServer {
		delete(profile, "network")
	}
	if profile["extends"] != nil && !l.write {
		profile["extends"] = ":read-only"
	}
	rules, _ := profile["filesystem"].(object)
	for path, rule := range rules {
		if number, isNumber := rule.(float64); isNumber { // glob_scan_max_depth, as JSON gave it
			rules[path] = int64(number)
			continue
		}
		if !l.mayWrite(path) {
			rules[path] = withoutWriting(rule)
		}
	}
}

func (l codexLimit) mayWrite(path string) bool {
	switch path {
	case ":workspace_roots", ":project_roots", ":tmpdir", ":slash_tmp":
		return l.write
	}
	return path == l.hubDir
}

// withoutWriting narrows a rule: one word, or a table of words by relative path.
func withoutWriting(rule any) any {
	if rule == "write" {
		return "read"
	}
	table, _ := rule.(object)
	for path, inner := range table {
		table[path] = withoutWriting(inner)
	}
	return rule
}

// deniesReading reports whether the permission profile in force has a deny rule.
func (s codexSandbox) deniesReading() bool {
	profile, err := flattenCodexProfile(s.profiles, s.permissions)
	return err == nil && isDenial(profile["filesystem"])
}

// isDenial reports whether a rule, or any rule nested in it, denies access.
func isDenial(rule any) bool {
	table, _ := rule.(object)
	for _, inner := range table {
		if isDenial(inner) {
			return true
		}
	}
	return rule == "deny" || rule == "none"
}
