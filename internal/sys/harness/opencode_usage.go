package harness

import (
	"strconv"
	"strings"
	"time"
)

// openCodeCost is what OpenCode says of a message or a step. Its counts do not overlap.
type openCodeCost struct {
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func (c openCodeCost) usage() Usage {
	t := c.Tokens
	return Usage{InputTokens: t.Input + t.Cache.Write, OutputTokens: t.Output + t.Reasoning, CachedTokens: t.Cache.Read, CostUSD: c.Cost}
}

// openCodeError is why a turn failed.
type openCodeError struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		ResponseHeaders map[string]string
	}
}

func (e openCodeError) limit(now time.Time) Limit {
	limit := limitIn(e.Data.Message, now)
	if !limit.Hit && e.Data.StatusCode != statusTooManyRequests {
		return Limit{}
	}
	if seconds, err := strconv.Atoi(e.Data.ResponseHeaders["retry-after"]); err == nil {
		limit.ResetsAt = now.Add(time.Duration(seconds) * time.Second)
	}
	limit.Hit = true
	return limit
}

// openCodeRetry is a session's status while it waits to repeat a request.
type openCodeRetry struct {
	Attempt int
	Message string
	// Next is the time of the next attempt, in Unix milliseconds.
	Next int64
}

func (r openCodeRetry) limit(now time.Time) Limit {
	if !limitIn(r.Message, now).Hit {
		return Limit{}
	}
	// OpenCode's own pauses are shorter than this, so a longer one is the provider's word.
	const longestBackoff = time.Minute
	if next := time.UnixMilli(r.Next); next.Sub(now) > longestBackoff {
		return Limit{Hit: true, Retrying: true, ResetsAt: next}
	}
	if r.Attempt < stalledAttempt {
		return Limit{}
	}
	return Limit{Hit: true, Retrying: true}
}

// readOpenCodeLog reads a line of a headless call's log, which alone shows a request that is to be repeated.
func readOpenCodeLog(line string) Limit {
	fields, cause, _ := strings.Cut(line, " error.error=")
	isOwnRequest := strings.Contains(fields, `message="stream error"`) && !strings.Contains(fields, " small=true")
	if !isOwnRequest {
		return Limit{}
	}
	return limitIn(cause, time.Now())
}
