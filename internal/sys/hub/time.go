package hub

import "time"

// Time is an instant as the hub stores it, in Unix milliseconds. Zero is never.
type Time int64

// Add is the time d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub is how long after u t is.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// UTC converts t.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

func (t Time) String() string { return t.UTC().Format(time.RFC3339) }

// MarshalText writes t in RFC 3339 form, with milliseconds.
func (t Time) MarshalText() ([]byte, error) {
	return t.UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}
