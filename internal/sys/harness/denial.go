package harness

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// Denial is a rule that keeps some files from a model.
type Denial struct {
	Pattern string
	// Base is the directory that the pattern starts from, if that is known.
	Base string
}

// everyFile stands for a rule whose files parley cannot work out.
var everyFile = Denial{Pattern: "*"}

// Reading is a session's request to read a file.
type Reading struct {
	// Paths are the file's absolute paths: as it was named, and with its links resolved.
	Paths []string
	// Dir is where the session works.
	Dir string
	// MainCheckout is that of Dir's repository. Its settings apply in a worktree too.
	MainCheckout string
	// args are the harness's own arguments.
	args []string
	// forCopy asks only for rules about paths, and not for what git ignores or a hook may decide.
	forCopy bool
}

// MayDeny reports whether the host's own rules may keep its model from reading a file. It errs
// towards yes, so that a command which init has pre-approved is no way round those rules.
func (h Host) MayDeny(r Reading) bool {
	for _, builtin := range Builtin() {
		if builtin.Name != h.Name || builtin.ReadDenials == nil {
			continue
		}
		process, _ := proc.Find(h.Process().PID()) // A sandbox that hides it enforces the rules itself.
		r.args = process.Args()
		denials, err := builtin.ReadDenials(r)
		return err != nil || slices.ContainsFunc(denials, r.mayMatch)
	}
	return false
}

// mayMatch reports whether each part of a pattern matches some part of the file's path. That
// holds for every real match, whichever directory the harness takes the pattern to start from.
func (r Reading) mayMatch(d Denial) bool {
	if before, rest, hasBraces := strings.Cut(d.Pattern, "{"); hasBraces {
		choices, after, isClosed := strings.Cut(rest, "}")
		isSimple := isClosed && !strings.Contains(choices, "{") && !strings.Contains(after, "{") && !strings.HasSuffix(before, "$")
		if isSimple {
			return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool {
				return r.mayMatch(Denial{Pattern: before + choice + after, Base: d.Base})
			})
		}
	}
	var names []string
	for _, file := range r.Paths {
		if below, isBelow := strings.CutPrefix(file, d.Base+"/"); isBelow {
			names = append(names, strings.Split(strings.ToLower(below), "/")...)
		}
	}
	pattern := widen(strings.ToLower(d.Pattern))
	for part := range strings.SplitSeq(pattern, "/") {
		isAnchor := slices.Contains([]string{"", ".", "..", "~"}, part)
		matches := func(name string) bool {
			isMatch, err := path.Match(part, name)
			return isMatch || err != nil
		}
		if !isAnchor && !slices.ContainsFunc(names, matches) {
			return false
		}
	}
	return true
}

// expansion matches what a harness may expand in a pattern.
var expansion = text.Pattern(`\$?\{.*\}|.?\(.*\)|\$\w+`)

// widen turns a pattern into one for path.Match, with stars for whatever a harness may expand.
func widen(pattern string) string {
	if strings.ContainsAny(pattern, "${(") {
		pattern = expansion().ReplaceAllString(pattern, "*/*")
	}
	return strings.ReplaceAll(pattern, "[!", "[^")
}

// dirs lists the directories whose settings may apply: those above the file and the session, and
// the main checkout of a worktree.
func (r Reading) dirs() []string {
	var dirs []string
	starts := []string{r.Dir, cmp.Or(r.MainCheckout, r.Dir)}
	for _, file := range r.Paths {
		starts = append(starts, filepath.Dir(file))
	}
	for _, start := range starts {
		for dir := start; !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// readDenials picks the rules that concern reading, such as Read(./.env).
func readDenials(rules []string) []Denial {
	var denials []Denial
	for _, rule := range rules {
		tool, pattern, hasPattern := strings.Cut(strings.TrimSpace(rule), "(")
		if !slices.Contains([]string{"read", "view", "*"}, strings.ToLower(tool)) {
			continue
		}
		if !hasPattern {
			return []Denial{everyFile}
		}
		denials = append(denials, Denial{Pattern: strings.TrimSuffix(pattern, ")")})
	}
	return denials
}

// permissionRules are the rules that stop a tool, in the settings of Claude Code or Copilot CLI.
type permissionRules struct{ Deny, Ask []string }

func (p permissionRules) all() []string { return slices.Concat(p.Deny, p.Ask) }
