//go:build ruleguard

// Package lint holds the rules that golangci-lint's gocritic applies through ruleguard.
// Each one forbids a way of doing two things in one statement.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func parallelAssignment(m dsl.Matcher) {
	m.Match(`$_, $_, $*_ = $_, $_, $*_`, `$_, $_, $*_ := $_, $_, $*_`).
		Report("assign one value in each statement")
}

func sideEffectInHeader(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[\w, ]+:=`)).
		At(m["init"]).
		Report("a header only declares what its condition tests; give this statement its own line")
}

func firstError(m dsl.Matcher) {
	m.Match(`cmp.Or($*_)`).
		Where(m["$$"].Type.Is("error")).
		Report("cmp.Or runs every step, even after a failure; check each error in turn")
}

func mapAsSwitch(m dsl.Matcher) {
	m.Match(`map[$_]$_{$*_}[$_]`).
		Report("use a switch")
}
