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

// limitToWorkspace gives the arguments that let a job write only its workspace. -s would replace
// the user's permission profile, and so lift its denials. Where there is one, the session
// gets a narrowed copy of it.
func (q codexQuery) limitToWorkspace(ctx context.Context) ([]string, error) {
	sandbox, err := q.sandbox(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what Codex's settings deny: %w", err)
	}
	name := sandbox.permissions
	if name == "" || isBuiltInCodexProfile(name) { // These deny no reading.
		return []string{"-s", "workspace-write"}, nil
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
	narrowCodexProfile(profile)
	narrowed, args, err := q.withProfile(profile)
	if err != nil {
		return nil, err
	}
	writes, err := narrowed.canWrite(ctx, q.dir)
	if err != nil {
		return nil, refuse(err.Error())
	}
	if !writes {
		return nil, refuse("it does not let :workspace_roots be written")
	}
	return args, nil
}

// withProfile gives the query under a permission profile, and the arguments that choose it.
func (q codexQuery) withProfile(profile object) (codexQuery, []string, error) {
	// Codex would merge in any profile of the same name, such as a project's.
	name := "parley-" + rand.Text()
	definition, err := codexOverride("profile", profile)
	if err != nil {
		return codexQuery{}, nil, err
	}
	definition = "permissions." + name + strings.TrimPrefix(definition, "profile")
	choice := "default_permissions=" + text.JSON(name)
	return q.withOverrides(definition, choice), []string{"-c", definition, "-c", choice}, nil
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

// narrowCodexProfile takes from a flattened profile the network, and all writing outside the
// workspace and the temporary directories.
func narrowCodexProfile(profile object) {
	delete(profile, "network")
	rules, _ := profile["filesystem"].(object)
	for path, rule := range rules {
		if number, isNumber := rule.(float64); isNumber { // glob_scan_max_depth, as JSON gave it
			rules[path] = int64(number)
			continue
		}
		if !slices.Contains([]string{":workspace_roots", ":project_roots", ":tmpdir", ":slash_tmp"}, path) {
			rules[path] = withoutWriting(rule)
		}
	}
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
