package deps

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tree makes empty files.
func tree(t *testing.T, files string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a [dir]")
	for file := range strings.FieldsSeq(files) {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		dir, files string
		want       Kind
	}{
		{"node_modules", "node_modules/a/index.js", Dependencies},
		{"my_node_modules", "my_node_modules/a", Unrecognised},
		{"env", "env/pyvenv.cfg env/CACHEDIR.TAG", Dependencies},
		{".venv", ".venv/notes", Unrecognised},
		{"vendor", "go.mod vendor/modules.txt", Dependencies},
		{"vendor", "vendor/composer/installed.json", Dependencies},
		{"vendor", "go.mod vendor/ours.go", Unrecognised},
		{"vendor/bundle", "vendor/bundle/ruby/3.3.0/specifications/a", Dependencies},
		{"target", "target/.rustc_info.json", Cache},
		{"target", "pom.xml target/classes/A.class", Cache},
		{"target", "Cargo.toml target/customers.csv", Unrecognised},
		{"build", "build.gradle build/classes/A.class", Cache},
		{"build", "build/classes/timetable", Unrecognised},
		{"dist", "package.json dist/index.js", Unrecognised},
		{"cache", "cache/answers", Unrecognised},
		{"cache", "cache/CACHEDIR.TAG", Cache},
		{".terraform", ".terraform/terraform.tfstate", Unrecognised},
	} {
		if got := KindOf(filepath.Join(tree(t, c.files), c.dir)); got != c.want {
			t.Errorf("%s among %s: got %d, want %d", c.dir, c.files, got, c.want)
		}
	}
}
