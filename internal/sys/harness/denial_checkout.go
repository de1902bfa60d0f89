package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// patternSyntax holds the characters that may have a meaning in a rule's pattern.
const patternSyntax = `*?[]{}()$\`

// Denials are a harness's rules against reading, as they apply in one checkout. The rules name
// files by their real paths, so they would not hold in a copy.
type Denials struct {
	root  string
	rules []checkoutRule
}

type checkoutRule struct {
	Denial
	// literal is lower-case text that every match holds. It spares most files the full test.
	literal string
}

// DenialsIn gives the rules for a session in r.Dir, in the checkout at root. It refuses a harness
// that may read nothing there.
func (h Harness) DenialsIn(ctx context.Context, root string, r Reading) (Denials, error) {
	r.forCopy = true
	found, err := h.allDenials(ctx, r)
	if err != nil {
		return Denials{}, fmt.Errorf("cannot tell what %s's settings deny: %w", h.Title, err)
	}
	denials := Denials{root: root}
	for _, denial := range found {
		for _, anchored := range denial.anchored(root, r.Dir) {
			rule := checkoutRule{Denial: anchored, literal: longestLiteral(anchored.Pattern)}
			// No pattern names this file, so only one for every file matches it.
			if rule.matches(root + "/\x00") {
				return Denials{}, fault.New(fault.Refused, "%s's own rules may deny it every file in %s (%s)", h.Title, root, denial.Pattern).
					WithHint("name another harness")
			}
			denials.rules = append(denials.rules, rule)
		}
	}
	return denials, nil
}

func (h Harness) allDenials(ctx context.Context, r Reading) ([]Denial, error) {
	switch {
	case h.Headless.Denials != nil:
		return h.Headless.Denials(ctx, r)
	case h.ReadDenials != nil:
		return h.ReadDenials(r)
	}
	return nil, nil
}

// Match reports whether a rule may deny a file, given by its path from the root or its absolute one.
func (d Denials) Match(path string) bool {
	if len(d.rules) == 0 {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.root, path)
	}
	lower := strings.ToLower(path)
	return slices.ContainsFunc(d.rules, func(rule checkoutRule) bool {
		return strings.Contains(lower, rule.literal) && rule.matches(path)
	})
}

func (r checkoutRule) matches(file string) bool {
	return strings.HasPrefix(file, r.Base+"/") && Reading{Paths: []string{file}}.mayMatch(r.Denial)
}

// anchored gives the rule once for each directory that it may start from. Without that, a
// rule for build/ would deny all of a checkout that is somewhere below a directory of that name.
func (d Denial) anchored(root, dir string) []Denial {
	switch {
	case d.Base != "":
		return []Denial{d}
	case hasAnyPrefix(d.Pattern, "~/", "$HOME/", "${HOME}/"):
		_, fromHome, _ := strings.Cut(d.Pattern, "/")
		return []Denial{denialFrom(config.Home(), fromHome)}
	case strings.HasPrefix(d.Pattern, "//"):
		return []Denial{denialFrom("/", d.Pattern)}
	case strings.HasPrefix(d.Pattern, "../"):
		return []Denial{denialFrom(root, d.Pattern), denialFrom(dir, d.Pattern)}
	}
	rules := []Denial{{Pattern: d.Pattern, Base: root}}
	// The settings may be those of a directory above, and name the checkout on the way down.
	if _, fromRoot, found := strings.Cut("/"+d.Pattern, "/"+filepath.Base(root)+"/"); found && strings.Trim(fromRoot, "*/") != "" {
		rules = append(rules, Denial{Pattern: fromRoot, Base: root})
	}
	// The harnesses differ on whether one slash means the disk's root or the project's.
	if strings.HasPrefix(d.Pattern, "/") {
		rules = append(rules, denialFrom("/", d.Pattern))
	}
	return rules
}

// denialFrom is the rule for a pattern that starts at dir. The plain directories that the pattern
// begins with become its base, with their links resolved.
func denialFrom(dir, pattern string) Denial {
	pattern = strings.Trim(pattern, "/")
	for {
		first, rest, hasMore := strings.Cut(pattern, "/")
		if !hasMore || strings.ContainsAny(first, patternSyntax) {
			break
		}
		dir = filepath.Join(dir, first)
		pattern = rest
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return Denial{Pattern: pattern, Base: strings.TrimSuffix(dir, "/")}
}

// longestLiteral is the longest plain text in a pattern, or "" if it has more than stars.
func longestLiteral(pattern string) string {
	longest := ""
	for piece := range strings.FieldsFuncSeq(strings.ToLower(pattern), func(r rune) bool { return r == '*' || r == '/' }) {
		if strings.ContainsAny(piece, patternSyntax) {
			return ""
		}
		isAnchor := strings.Trim(piece, ".~") == ""
		if !isAnchor && len(piece) > len(longest) {
			longest = piece
		}
	}
	return longest
}
