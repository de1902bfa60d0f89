package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/parley/parley/internal/rig"
)

var (
	conditions    = regexp.MustCompile(`^(\[[^]]+\] +)+`)
	usesExits     = regexp.MustCompile(`^[^#']*\bexits \d`)
	negatedCheck  = regexp.MustCompile(`^! (stdout|stderr|exists|grep|cmp|cmpenv) `)
	inBackground  = regexp.MustCompile(` &(\w+&)?$`)
	checksOutput  = regexp.MustCompile(`^(! )?(stdout|stderr|cmp stdout|cmp stderr) `)
	checksMessage = regexp.MustCompile(`^(stderr .*\w|cmp stderr |! stderr \.$)`)
)

func expectsFailure(line string) bool {
	isNegatedCommand := strings.HasPrefix(line, "! ") && !negatedCheck.MatchString(line)
	return isNegatedCommand || usesExits.MatchString(line)
}

// beginsWithMessageCheck reports whether the checks of output at the start of lines say
// what stderr holds, or that it is empty.
func beginsWithMessageCheck(lines []string) bool {
	for _, line := range lines {
		if checksMessage.MatchString(line) {
			return true
		}
		if !checksOutput.MatchString(line) {
			return false
		}
	}
	return false
}

// uncheckedFailures lists the lines of a script that expect a failure and ignore its message.
func uncheckedFailures(script string) []int {
	var lines []string
	for line := range strings.Lines(script) {
		lines = append(lines, conditions.ReplaceAllString(strings.TrimSpace(line), ""))
	}
	var numbers []int
	for i, line := range lines {
		if !expectsFailure(line) {
			continue
		}
		following := lines[i+1:]
		if inBackground.MatchString(line) { // Its output comes with the wait.
			wait := slices.IndexFunc(following, func(line string) bool { return strings.HasPrefix(line, "wait") })
			following = following[wait+1:]
		}
		if !beginsWithMessageCheck(following) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func TestEveryExpectedFailureChecksItsMessage(t *testing.T) {
	files, err := filepath.Glob("testdata/script/*.txtar")
	rig.Must(t, err)
	if len(files) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, file := range files {
		script := txtar.Parse([]byte(rig.Source(t, file))).Comment
		for _, number := range uncheckedFailures(string(script)) {
			t.Errorf("%s:%d: follow this with stderr 'TEXT', or with ! stderr . if it is silent", file, number)
		}
	}
}

func TestUncheckedFailuresAreFound(t *testing.T) {
	for script, wantFound := range map[string]bool{
		"exits 2 parley x\nstderr 'no x'":               false,
		"exits 1 parley x\nstdout y\n! stderr .":        false,
		"! exec parley x &x&\nwait x\nstderr 'no x'":    false,
		"# It exits 0.\n! exists file":                  false,
		"exits 2 parley x":                              true,
		"[sqlite] as w exits 2 parley x\nstdout y":      true,
		"exits 2 parley x\n! stderr secret":             true,
		"exits 2 parley x\nstderr .":                    true,
		"! exec parley x\nparley y\nstderr 'no x'":      true,
		"! exec parley x &x&\nstderr 'earlier'\nwait x": true,
	} {
		if found := len(uncheckedFailures(script)) > 0; found != wantFound {
			t.Errorf("found is %v for:\n%s", found, script)
		}
	}
}
