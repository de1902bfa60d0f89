package app

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/unit"
)

// DialogToAnswer gives the dialog at which a unit waits, for a person who is about to answer it.
func (a *App) DialogToAnswer(ctx context.Context, unitName string) (dialog.Dialog, error) {
	if err := a.require(answerDialog); err != nil {
		return dialog.Dialog{}, err
	}
	u, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Find(tx, unitName) })
	if err != nil {
		return dialog.Dialog{}, err
	}
	return a.wake.DialogToAnswer(ctx, u)
}

// AnswerDialog gives a person's answer to the one dialog that they saw.
func (a *App) AnswerDialog(ctx context.Context, unitName string, answer dialog.Answer) (dialog.Outcome, error) {
	if err := a.require(answerDialog); err != nil {
		return dialog.Outcome{}, err
	}
	if err := caller.RequireKeyboard(ctx, a.settings); err != nil {
		return dialog.Outcome{}, notAPersonsAnswer(err)
	}
	return a.answerDialogFrom(ctx, "a terminal on "+proc.Hostname(), unitName, answer)
}

// answerDialogFrom is AnswerDialog for an answer that is known to be a person's. place says
// where they gave it. A waiting hook obeys no process that an agent has started.
func (a *App) answerDialogFrom(ctx context.Context, place, unitName string, answer dialog.Answer) (dialog.Outcome, error) {
	if err := answer.Check(); err != nil {
		return dialog.Outcome{}, err
	}
	u, err := read(ctx, a, func(tx *hub.Tx) (unit.Unit, error) { return unit.Find(tx, unitName) })
	if err != nil {
		return dialog.Outcome{}, err
	}
	return a.wake.Answer(ctx, u, answer, dialog.Answerer{Author: a.caller.Author(), Place: place})
}
