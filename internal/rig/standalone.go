package rig

import (
	"context"
	"log"
	"slices"
	"testing"
)

// Standalone lets a program that is not a test use the rig. It calls run, and then the
// cleanups. A failure panics.
func Standalone(name string, run func(t testing.TB)) {
	ctx, cancel := context.WithCancel(context.Background())
	t := &standalone{name: name, ctx: ctx}
	run(t)
	cancel()
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// standalone is as much of a test as the rig needs.
type standalone struct {
	testing.TB
	name string
	// ctx ends before the cleanups run, as a test's does.
	ctx      context.Context
	cleanups []func()
}

func (*standalone) Helper()                           {}
func (*standalone) Failed() bool                      { return false }
func (s *standalone) Context() context.Context        { return s.ctx }
func (s *standalone) Name() string                    { return s.name }
func (*standalone) Fatal(args ...any)                 { log.Panic(args...) }
func (*standalone) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (*standalone) Errorf(format string, args ...any) { log.Panicf(format, args...) }
func (s *standalone) SkipNow()                        { s.Fatalf("the %s cannot run without it", s.name) }
func (s *standalone) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }
