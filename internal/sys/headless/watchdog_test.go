package headless

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

func TestOnlyEvidenceEndsACallEarly(t *testing.T) {
	const (
		thought    = `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"Hm"}}}`
		hidden     = `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":""}}}`
		blockEnd   = `{"type":"stream_event","event":{"type":"content_block_stop"}}`
		reconnect  = `{"type":"error","message":"Reconnecting..."}`
		codexWorks = `{"type":"item.started"}`
	)
	settings := config.Config{Harness: map[string]config.Harness{"own": {Headless: []string{"own"}}}}
	for _, c := range []struct {
		name, harness string
		lines         []string // a minute apart, and then an hour's silence
		want          string
	}{
		{"no first token", "claude", []string{`{"type":"system","subtype":"init"}`}, ""},
		{"hidden reasoning", "claude", []string{hidden}, ""},
		{"between blocks", "claude", []string{thought, thought, thought, blockEnd}, ""},
		{"broken stream", "claude", []string{thought, "noise"}, "broke off"},
		{"thought after retries", "codex", []string{reconnect, reconnect}, ""},
		{"retries that succeed", "codex", []string{reconnect, reconnect, codexWorks, reconnect}, ""},
		{"endless retries", "codex", []string{reconnect, reconnect, reconnect}, "kept failing"},
		{"Cursor", "cursor", []string{`{"type":"thinking","subtype":"delta","text":"Hm"}`}, ""},
		{"the user's own", "own", []string{"Let me think."}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, err := harness.Find(settings, c.harness)
				if err != nil {
					t.Fatal(err)
				}
				ctx, stop := context.WithCancelCause(t.Context())
				defer stop(nil)
				out := newOutput(Call{Harness: h, Stall: 90 * time.Second}, stop)
				for _, line := range c.lines {
					if _, err := out.Write([]byte(line + "\n")); err != nil {
						t.Fatal(err)
					}
					time.Sleep(time.Minute)
				}
				time.Sleep(time.Hour)
				var got string
				if ctx.Err() != nil {
					got, _, _ = strings.Cut(context.Cause(ctx).Error(), ",")
				}
				if got != c.want {
					t.Fatalf("want %q, got %q", c.want, got)
				}
			})
		})
	}
}
