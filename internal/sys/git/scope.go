package git

// Scope limits what a reader is shown, by the repository that each thing comes from. The zero
// Scope has no limit.
type Scope struct {
	isLimited        bool
	repository       Identity
	leavesOutOutside bool
}

// Within is the scope of one repository, or of none. It takes in what comes from outside every
// repository.
func Within(repository Identity) Scope { return Scope{isLimited: true, repository: repository} }

// OnlyWithin is Within, less what comes from outside every repository.
func OnlyWithin(repository Identity) Scope {
	return Scope{isLimited: true, repository: repository, leavesOutOutside: true}
}

// IsLimited reports whether the scope may leave anything out.
func (s Scope) IsLimited() bool { return s.isLimited }

// Includes reports whether something from a repository is in the scope.
func (s Scope) Includes(repository Identity) bool {
	if repository == "" {
		return !s.leavesOutOutside
	}
	return !s.isLimited || s.repository.Same(repository)
}

// Condition is Includes in SQL, for a column named repository. bind gives the placeholder for a value.
func (s Scope) Condition(bind func(any) string) string {
	if !s.isLimited {
		return `TRUE`
	}
	if s.leavesOutOutside {
		return `(repository <> '' AND ` + s.repository.sameSQL(`repository`, bind) + `)`
	}
	return `(repository = '' OR ` + s.repository.sameSQL(`repository`, bind) + `)`
}
