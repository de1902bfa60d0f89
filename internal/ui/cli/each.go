package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// forEach makes a command of one id take several. With one, it is run as it is. With more, each is
// tried in turn whatever became of the last, the JSON is results[], and the first failure gives the exit status.
func (a *program) forEach(run func(id string) error) func(ids []string) error {
	return func(ids []string) error {
		if len(ids) == 1 {
			return run(ids[0])
		}
		if !a.json {
			return a.runEach(ids, run)
		}
		a.listed = new(0)
		fmt.Fprint(a.out, `{"results":[`)
		defer a.linef("]}")
		return a.runEach(ids, run)
	}
}

func (a *program) runEach(ids []string, run func(id string) error) error {
	var failed []string
	var first *fault.Error
	for _, id := range ids {
		if a.isInterrupted() {
			return context.Cause(a.ctx)
		}
		err := run(id)
		if err == nil {
			continue
		}
		failure := a.explain(err)
		failed = append(failed, id)
		if first == nil {
			first = failure
		}
		if err := a.result(object{"id": id, "error": failure}, func() { a.fail(failure) }); err != nil {
			return err
		}
	}
	if first == nil {
		return nil
	}
	return fault.New(first.Code, "%d of %d failed: %s", len(failed), len(ids), strings.Join(failed, ", "))
}
