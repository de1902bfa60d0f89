package gate

import (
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
