package config

import (
	"strings"
	"testing"
	"time"
)

func TestNotifyAfter(t *testing.T) {
	for written, want := range map[string]time.Duration{`"2m"`: 2 * time.Minute, `45`: 45 * time.Second, `0`: 0, `"soon"`: -1, `"-1s"`: -1} {
		var c Config
		err := decode("config.toml", []byte("notify_after = "+written), &c)
		isRefused := err != nil && strings.Contains(err.Error(), "not a length of time")
		if isRefused != (want < 0) || want >= 0 && (err != nil || c.NotifyAfter.Duration != want) {
			t.Errorf("%s gave %v, %v", written, c.NotifyAfter, err)
		}
	}
}
