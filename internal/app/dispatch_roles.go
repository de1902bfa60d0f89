package app

import (
	"github.com/parley/parley/internal/sys/config"
	roles "github.com/parley/parley/internal/work/role"
)

// RoleSearch says where to look for roles and skills. Reading them needs no hub.
type RoleSearch struct {
	// From is the caller's directory. Its workspace is searched, and then the user's folders.
	From string
	// Only, if set, is the one directory to search instead.
	Only string
}

// Roles lists the roles, and the files that could not be read as one.
func (s RoleSearch) Roles() ([]roles.Role, []roles.Unreadable, error) {
	return roles.List(config.Workspace(s.From), s.Only)
}

// Role finds the role with this name.
func (s RoleSearch) Role(name string) (roles.Role, error) {
	return roles.Resolve(config.Workspace(s.From), s.Only, name)
}

// Skills lists the skills, and the files that could not be read as one.
func (s RoleSearch) Skills() ([]roles.Skill, []roles.Unreadable, error) {
	return roles.Skills(config.Workspace(s.From), s.Only)
}
