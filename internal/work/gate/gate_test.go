package gate

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestACommandThatOutlastsItsLimitDoesNotPass(t *testing.T) {
	c := &Checkout{store: &store{dir: t.TempDir()}}
	result, err := c.Run(t.Context(), Command{Line: "while :; do sleep 1; done", Timeout: 50 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if explanation := c.Explain(result); result.Passed() || !strings.Contains(explanation, "did not finish in 50ms") {
		t.Fatalf("passed: %t, because: %s", result.Passed(), explanation)
	}
}

func TestAResultWithoutAVerdictDoesNotPass(t *testing.T) {
	c := &Checkout{store: &store{dir: t.TempDir()}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := c.Run(ctx, Command{Line: "true"}); err == nil || result.Passed() {
		t.Fatalf("passed: %t, with the error %v", result.Passed(), err)
	}
}

func TestAMissingCommitIsNotTakenForTheWorkingTree(t *testing.T) {
	if _, err := Open(t.Context(), Options{}); !errors.Is(err, errWhatToCheck) {
		t.Fatalf("it gave %v", err)
	}
}
