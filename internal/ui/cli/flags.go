package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// formatValue is --format. It is true for JSON.
type formatValue bool

func (*formatValue) Type() string { return "format" }

func (f *formatValue) String() string {
	if *f {
		return "json"
	}
	return "text"
}

func (f *formatValue) Set(s string) error {
	if s != "json" && s != "text" {
		return errors.New("write text or json")
	}
	*f = s == "json"
	return nil
}

// durationValue is a duration that may also be given in days.
type durationValue time.Duration

func (*durationValue) Type() string { return "duration" }

func (d *durationValue) String() string {
	if *d == 0 {
		return "" // so that the help gives no default
	}
	dropZeros := strings.NewReplacer("h0m0s", "h", "m0s", "m")
	return dropZeros.Replace(time.Duration(*d).String())
}

func (d *durationValue) Set(s string) error {
	// Go has no unit for days, so days are parsed as hours and then scaled.
	scale := time.Duration(1)
	if days, isInDays := strings.CutSuffix(s, "d"); isInDays {
		s = days + "h"
		scale = 24
	}
	parsed, err := time.ParseDuration(s)
	mixesUnits := scale > 1 && strings.Trim(s[:len(s)-1], "+.0123456789") != "" // 1h2d would scale the hour too.
	if err != nil || parsed < 0 || mixesUnits {
		return errors.New("write a duration as 90s, 5m or 7d")
	}
	if parsed > math.MaxInt64/scale {
		return errors.New("that is over the limit of 292 years")
	}
	*d = durationValue(parsed * scale)
	return nil
}

func durationFlag(cmd *cobra.Command, into *time.Duration, name string, initial time.Duration, usage string) {
	*into = initial
	cmd.Flags().Var((*durationValue)(into), name, usage)
}

// countValue is a number from 1 up.
type countValue int

func (*countValue) Type() string     { return "n" }
func (c *countValue) String() string { return strconv.Itoa(int(*c)) }

func (c *countValue) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return errors.New("write a whole number from 1 up")
	}
	*c = countValue(n)
	return nil
}

func countFlag(cmd *cobra.Command, into *int, name string, initial int, usage string) {
	*into = initial
	cmd.Flags().Var((*countValue)(into), name, usage)
}
