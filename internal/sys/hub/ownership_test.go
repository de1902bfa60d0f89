package hub_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

// The owner of a table is the only package that names it.
func TestEachTableHasOneOwner(t *testing.T) {
	mentions := findMentions(t)
	for _, table := range schemaTables(t) {
		packages := mentions[table]
		if len(packages) == 0 {
			t.Errorf("no package names the table %s", table)
		}
		if len(packages) > 1 {
			places := slices.Sorted(maps.Values(packages))
			t.Errorf("%d packages name the table %s:\n%s", len(packages), table, strings.Join(places, "\n"))
		}
	}
}

func TestNamesInSQL(t *testing.T) {
	for literal, want := range map[string]string{
		"SELECT unit FROM delivery JOIN message ON id = message": "delivery message",
		"INSERT INTO tally (unit) VALUES (?)":                    "tally",
		"UPDATE unit SET session = ?":                            "unit",
		"SELECT 1 FROM unit u, session s, tally WHERE TRUE":      "unit session tally",
		"message WHERE id > 0":                                   "message",
		"a message from unit a":                                  "",
		"SELECT session, unit":                                   "",
	} {
		if got := strings.Join(namesInSQL(literal), " "); got != want {
			t.Errorf("%q names %q, want %q", literal, got, want)
		}
	}
}

// schemaTables lists the tables that a hub has once every migration has run. It leaves out
// those that SQLite makes for itself.
func schemaTables(t *testing.T) []string {
	const query = `SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_%' ORDER BY name`
	var tables []string
	h := hubtest.Open(t, hubtest.SQLite(t))
	rig.Must(t, h.Read(t.Context(), func(tx *hub.Tx) error {
		return tx.Each(func(row hub.Row) error {
			name, err := hub.Value[string](row)
			tables = append(tables, name)
			return err
		}, query)
	}))
	if !slices.Contains(tables, "message") {
		t.Fatalf("the tables are %v", tables)
	}
	return tables
}

// findMentions gives, for each name that is used as a table's, one position in each package
// that uses it. It reads all of the program's source, and none of its tests.
func findMentions(t *testing.T) map[string]map[string]string {
	const internalDir = "../.."
	mentions := map[string]map[string]string{}
	files := token.NewFileSet()
	rig.Must(t, filepath.WalkDir(internalDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{"rig", "hubtest", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			for _, name := range namesInNode(node) {
				if mentions[name] == nil {
					mentions[name] = map[string]string{}
				}
				mentions[name][filepath.Dir(path)] = files.Position(node.Pos()).String()
			}
		}
		return nil
	}))
	return mentions
}

// namesInNode finds tables in a string of SQL, and in the first argument of a method of tx,
// as in tx.NextID("event").
func namesInNode(node ast.Node) []string {
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return namesInSQL(stringValue(node))
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || len(call.Args) == 0 {
		return nil
	}
	if receiver, ok := method.X.(*ast.Ident); ok && receiver.Name == "tx" {
		return []string{stringValue(call.Args[0])}
	}
	return nil
}

// stringValue is the value of a string literal, and empty for any other node.
func stringValue(node ast.Node) string {
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	value, _ := strconv.Unquote(literal.Value) // The parser has checked it.
	return value
}

// tableClause matches a list of tables after a keyword, or a table that begins a fragment of a
// query. Keywords are in upper case, which tells SQL from prose.
var tableClause = regexp.MustCompile(`\b(?:FROM|JOIN|INTO|UPDATE)\s+((?:\w+(?: [a-z]\w*)?,\s*)*\w+)|^\s*([a-z_]+) (?:WHERE|JOIN)\b`)

func namesInSQL(literal string) []string {
	var names []string
	for _, match := range tableClause.FindAllStringSubmatch(literal, -1) {
		list := match[1] + match[2] // One of the two is empty.
		for item := range strings.SplitSeq(list, ",") {
			nameAndAlias := strings.Fields(item)
			names = append(names, nameAndAlias[0])
		}
	}
	return names
}
