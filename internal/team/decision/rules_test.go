package decision

import "testing"

func TestATargetMatchesExactlyUnlessItEndsInASlash(t *testing.T) {
	for _, test := range []struct {
		approved, used string
		want           bool
	}{
		{"build", "build", true},
		{"build", "build/x", false},
		{"build/", "build/", true},
		{"build/", "build/a/b.o", true},
		{"build/", "build/a/", true},
		{"build/", "build", false},
		{"build/", "build//", false},
		{"build/", "build/../src", false},
		{"build/", "build/ src/", false},
		{"build/", "build/x\n/etc", false},
		{"build/", "build/{..,x}", false},
		{"build/", "build/.*", false},
		{"build/", "build/$UP", false},
	} {
		if got := (Scope{Target: test.used}).Narrows(Scope{Target: test.approved}); got != test.want {
			t.Errorf("%q within %q: got %v", test.used, test.approved, got)
		}
	}
}

func TestAPromptMustBeTheWholeSentence(t *testing.T) {
	for _, test := range []struct {
		typed, sentence string
		want            bool
	}{
		{"Approve  M12.", "approve m12", true},
		{"approve m12!!", "approve m12", true},
		{"approve delete build/.", "approve delete build/", true},
		{"approve m12?", "approve m12", false},
		{"approve m123", "approve m12", false},
		{"approve m12, but later", "approve m12", false},
		{"do not approve m12", "approve m12", false},
		{"deny m12", "approve m12", false},
		{"approve delete build", "approve delete build/", false},
		{"approve delete ..", "approve delete .", false},
		{"approve delete a/..", "approve delete a/", false},
		{"", "approve m12", false},
	} {
		if got := (&Prompt{text: test.typed}).says(test.sentence); got != test.want {
			t.Errorf("%q as %q: got %v", test.typed, test.sentence, got)
		}
	}
}
