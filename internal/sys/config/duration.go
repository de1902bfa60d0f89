package config

import (
	"fmt"
	"strconv"
	"time"
)

var defaultNotifyAfter = Duration{30 * time.Second}

// Duration is a setting that is written as "30s" or "2m", or as a number of seconds.
type Duration struct{ time.Duration }

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(written []byte) error {
	withUnit := string(written)
	if _, err := strconv.ParseFloat(withUnit, 64); err == nil {
		withUnit += "s"
	}
	parsed, err := time.ParseDuration(withUnit)
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a length of time, such as "30s" or "2m"`, written)
	}
	d.Duration = parsed
	return nil
}
