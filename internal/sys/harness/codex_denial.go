package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// codexReadDenials gives what an administrator's requirements and the user's permission profile deny.
func codexReadDenials(ctx context.Context, r Reading) ([]Denial, error) {
	ctx, cancel := context.WithTimeout(ctx, codexQueryTimeout)
	defer cancel()
	sandbox, err := newCodexQuery(codexHomeIn(os.Environ()), Session{Dir: r.Dir}).sandbox(ctx)
	if err != nil {
		return nil, err
	}
	if sandbox.isImposed {
		return nil, fault.New(fault.Refused, "managed settings allow no narrower permission profile in place of theirs").
			WithHint("name another harness")
	}
	profile, err := flattenCodexProfile(sandbox.profiles, sandbox.permissions)
	if err != nil {
		return nil, err
	}
	var requirements struct {
		Permissions struct {
			Filesystem struct {
				DenyRead []string `toml:"deny_read"`
			}
		}
	}
	if err := readSettings("/etc/codex/requirements.toml", &requirements); err != nil {
		return nil, err
	}
	denials := codexProfileDenials(profile, config.Workspace(r.Dir))
	for _, pattern := range requirements.Permissions.Filesystem.DenyRead {
		denials = append(denials, Denial{Pattern: pattern})
	}
	return denials, nil
}

// codexProfileDenials lists a flattened profile's denials. The rule for the longest path wins in
// Codex, so one for a directory above the checkout does not count if a nearer one grants it.
func codexProfileDenials(profile object, root string) []Denial {
	rules, _ := profile["filesystem"].(object)
	rules = flattenCodexRules(rules)
	nearestGrant := -1
	if profile["extends"] == ":workspace" {
		nearestGrant = len(root)
	}
	for path, rule := range rules {
		if depth, isAbove := depthAbove(path, root); isAbove && !isDenial(rule) {
			nearestGrant = max(nearestGrant, depth)
		}
	}
	var denials []Denial
	for path, rule := range rules {
		depth, isAbove := depthAbove(path, root)
		isOverruled := isAbove && depth < nearestGrant
		if isDenial(rule) && !isOverruled {
			denials = append(denials, Denial{Pattern: path})
		}
	}
	return denials
}

// flattenCodexRules gives each rule by one path, which is absolute or starts at the workspace.
// It drops those for Codex's other special places.
func flattenCodexRules(rules object) object {
	flat := object{}
	for place, rule := range rules {
		switch {
		case place == ":workspace_roots" || place == ":project_roots":
			place = "."
		case strings.HasPrefix(place, ":"):
			continue
		case strings.HasPrefix(place, "~"):
			place = config.Home() + place[1:]
		}
		table, isTable := rule.(object)
		if !isTable {
			table = object{".": rule}
		}
		for path, inner := range table {
			flat[filepath.Join(place, path)] = inner
		}
	}
	return flat
}

// depthAbove gives the length of a rule's path, if that is the root or a directory above it.
func depthAbove(path, root string) (depth int, isAbove bool) {
	if path == "." {
		return len(root), true
	}
	return len(path), strings.HasPrefix(root+"/", strings.TrimSuffix(path, "/")+"/")
}
