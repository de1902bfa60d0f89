package gate

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
)

// userTrees are the user's checkouts of the repository.
type userTrees struct {
	// roots has each of them, under each name that it is known to have. One that holds the home
	// directory is left out, as all the user's programs and settings are in it.
	roots []string
	// lenders are the caller's checkout, and then the main one if that is another.
	lenders []string
}

func findUserTrees(ctx context.Context, options Options) (userTrees, error) {
	repo := options.Repo
	user := userTrees{roots: []string{repo.Root}, lenders: []string{repo.Root}}
	lines, err := repo.List(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return userTrees{}, err
	}
	for i, line := range lines {
		root, isRoot := strings.CutPrefix(line, "worktree ")
		if !isRoot || root == repo.Root || !files.Exists(filepath.Join(root, ".git")) {
			continue
		}
		if isBare := i+1 < len(lines) && lines[i+1] == "bare"; isBare {
			continue
		}
		user.roots = append(user.roots, root)
		if i == 0 {
			user.lenders = append(user.lenders, root)
		}
	}
	// The shell may have come by way of a link, and tools store the path that it has.
	for dir := os.Getenv("PWD"); filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if resolved := files.RealPath(dir); resolved != dir && slices.Contains(user.roots, resolved) {
			user.roots = append(user.roots, dir)
		}
	}
	home := files.RealPath(config.Home())
	user.roots = slices.DeleteFunc(user.roots, func(root string) bool {
		_, holdsHome := within(files.RealPath(root), home)
		return holdsHome
	})
	return user, nil
}

// hold reports whether a path is in one of the checkouts.
func (u userTrees) hold(path string) bool {
	return slices.ContainsFunc(u.roots, func(root string) bool {
		_, isInside := within(root, path)
		return isInside
	})
}

// owner gives the innermost checkout that holds a path, or else the caller's.
func (u userTrees) owner(path string) string {
	for dir := path; dir != "/"; dir = filepath.Dir(dir) {
		if slices.Contains(u.roots, dir) {
			return dir
		}
	}
	return u.lenders[0]
}

// within gives a clean path from dir, if it is dir or under it.
func within(dir, path string) (string, bool) {
	if path == dir {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// route says where the commands find what the user has at a path.
type route struct {
	from, to string
	// isCopy is set if the two hold the same files.
	isCopy bool
}

// redirection turns paths to the user's files into paths to the checkout. The longest route is first.
type redirection []route

func newRedirection(user userTrees, checkout string, provisions []provision) redirection {
	var routes redirection
	for _, p := range provisions {
		if info, err := os.Lstat(p.from); err == nil && info.IsDir() {
			routes = append(routes, route{from: p.from, to: p.to, isCopy: true})
		}
	}
	for _, root := range user.roots {
		routes = append(routes, route{from: root, to: checkout})
	}
	slices.SortStableFunc(routes, func(a, b route) int { return len(b.from) - len(a.from) })
	return routes
}

// path redirects an absolute path that leads to the user's files, by its name or through a link.
func (r redirection) path(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return path, false
	}
	if redirected, ok := r.byName(filepath.Clean(path)); ok {
		return redirected, true
	}
	if redirected, ok := r.byName(files.RealPath(path)); ok {
		return redirected, true
	}
	return path, false
}

func (r redirection) byName(path string) (string, bool) {
	for _, route := range r {
		if rest, isInside := within(route.from, path); isInside {
			return filepath.Join(route.to, rest), true
		}
	}
	return "", false
}

// distinctive leaves out a route such as /app, which a library's source may hold by chance.
func (r redirection) distinctive() redirection {
	return slices.DeleteFunc(slices.Clone(r), func(route route) bool {
		return route.isCopy && filepath.Dir(filepath.Dir(route.from)) == "/" || filepath.Dir(route.from) == "/"
	})
}

// withEscapedSpaces adds each route as a shell completes it.
func (r redirection) withEscapedSpaces() redirection {
	escape := strings.NewReplacer(" ", `\ `).Replace
	routes := slices.Clone(r)
	for _, plain := range r {
		routes = append(routes, route{from: escape(plain.from), to: escape(plain.to), isCopy: plain.isCopy})
	}
	return routes
}

// isMentionedIn is a quick test, which may be true of a text that has no path to redirect.
func (r redirection) isMentionedIn(content []byte) bool {
	return slices.ContainsFunc(r, func(route route) bool { return bytes.Contains(content, []byte(route.from)) })
}

// text redirects each path in content. It also reports whether all of them led only to what is copied.
func (r redirection) text(content []byte) (redirected []byte, onlyCopies bool) {
	if !r.isMentionedIn(content) {
		return content, true
	}
	onlyCopies = true
	for i := 0; i < len(content); {
		route, found := r.routeAt(content, i)
		if !found {
			redirected = append(redirected, content[i])
			i++
			continue
		}
		redirected = append(redirected, route.to...)
		onlyCopies = onlyCopies && route.isCopy
		i += len(route.from)
	}
	return redirected, onlyCopies
}

// routeAt finds the route whose whole path begins at an offset, and is not the end of a longer one.
func (r redirection) routeAt(content []byte, start int) (route, bool) {
	if content[start] != '/' {
		return route{}, false
	}
	followsOption := start >= 2 && content[start-2] == '-' // as in -I/path
	if start > 0 && isNameByte(content[start-1]) && !followsOption {
		return route{}, false
	}
	for _, route := range r {
		rest, hasPrefix := bytes.CutPrefix(content[start:], []byte(route.from))
		if hasPrefix && (len(rest) == 0 || !isNameByte(rest[0])) {
			return route, true
		}
	}
	return route{}, false
}

func isNameByte(b byte) bool {
	isLetter := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b >= 0x80
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '.' || b == '-' || b == '_'
}
