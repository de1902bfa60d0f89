package git

// Scope limits what a reader is shown, by the repository that each thing comes from. The zero
// Scope has no limit.
type Scope struct {
	isLimited  bool
	repository Identity
}

// Within is the scope of one repository, or of none. Any scope takes in what comes from outside
// every repository.
func Within(repository Identity) Scope { return Scope{isLimited: true, repository: repository} }

// IsLimited reports whether the scope may leave anything out.
func (s Scope) IsLimited() bool { return s.isLimited }

// Includes reports whether something from a repository is in the scope.
func (s Scope) Includes(repository Identity) bool {
	return !s.isLimited || repository == "" || s.repository.Same(repository)
}

// Condition is Includes in SQL, for a column named repository. bind gives the placeholder for a value.
func (s Scope) Condition(bind func(any) string) string {
	if !s.isLimited {
		return `TRUE`
	}
	return `(repository = '' OR ` + s.repository.sameSQL(`repository`, bind) + `)`
}
