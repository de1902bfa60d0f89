package harness

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/text"
)

func codexProfiles(t *testing.T) object {
	t.Helper()
	const settings = `
		base = { extends = ":workspace", network = { enabled = true }, filesystem = { "/hub" = "write", "/keys" = "deny" } }
		mine = { extends = "base", filesystem = { ":workspace_roots" = { "." = "write" }, "/data" = "write" } }
		open = { filesystem = { "/" = "read" } }
		loop = { extends = "loop" }
		lost = { extends = "nowhere" }`
	var profiles object
	rig.Must(t, toml.Unmarshal([]byte(settings), &profiles))
	return profiles
}

func TestANarrowedProfileKeepsItsDenialsAndWritesNoMoreThanTheLimit(t *testing.T) {
	const want = `{"extends":":workspace","filesystem":{"/data":"read","/hub":"read","/keys":"deny",":workspace_roots":{".":"write"}}}`
	profile, err := flattenCodexProfile(codexProfiles(t), "mine")
	rig.Must(t, err)
	narrowCodexProfile(profile)
	if got := strings.Join(strings.Fields(text.JSON(profile)), ""); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAProfileThatCannotBeFlattenedIsAnError(t *testing.T) {
	for name, want := range map[string]string{"loop": "extends itself", "lost": `"nowhere" is not defined`} {
		_, err := flattenCodexProfile(codexProfiles(t), name)
		if err == nil {
			t.Fatalf("%s was flattened", name)
		}
		rig.Contains(t, err.Error(), want)
	}
}

func TestADenialCountsInAnyProfileThatIsExtended(t *testing.T) {
	for name, want := range map[string]bool{"mine": true, "open": false} {
		if (codexSandbox{profiles: codexProfiles(t), permissions: name}).deniesReading() != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestANearerGrantOverrulesADenialAboveTheCheckout(t *testing.T) {
	for _, c := range []struct {
		rules object
		want  string
	}{
		{object{"/home": "deny"}, "/home"},
		{object{"/home": "deny", "/home/u/app": "read"}, ""},
		{object{"/home": "deny", ":workspace_roots": object{".": "write", "**/*.pay": "deny"}}, "**/*.pay"},
	} {
		var got []string
		for _, denial := range codexProfileDenials(object{"filesystem": c.rules}, "/home/u/app") {
			got = append(got, denial.Pattern)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v gives %q", c.rules, got)
		}
	}
}
