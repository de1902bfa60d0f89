package attention_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/attention"
	"github.com/parley/parley/internal/work/task"
)

// scene is one transaction on a hub that has the owner me, and its child w.
type scene struct {
	*testing.T
	tx         *hub.Tx
	me, w      unit.Unit
	repository git.Identity
}

func (s *scene) owner(handle string) unit.Unit {
	owner, err := lifecycle.RegisterOwner(s.tx, handle)
	rig.Must(s, err)
	return owner
}

func (s *scene) session(handle string, parent unit.ID) unit.Unit {
	u := unit.Unit{Kind: unit.Session, Parent: parent, Repository: s.repository}
	rig.Must(s, lifecycle.Enrol(s.tx, &u, handle, unit.SessionOpened))
	return u
}

func (s *scene) apply(u unit.Unit, trigger unit.Trigger) unit.Unit {
	u, err := lifecycle.ApplyTo(s.tx, u.ID, unit.Input{Trigger: trigger, Text: "rm -r build", ExitStatus: 9})
	rig.Must(s, err)
	return u
}

func (s *scene) send(from unit.Unit, request mail.Request, to ...unit.Unit) mail.ID {
	sent, err := decision.Ask(s.tx, mail.Sender{From: from}, to, mail.Draft{Subject: "s", Body: "b", Request: request})
	rig.Must(s, err)
	return sent.ID
}

func (s *scene) ack(box unit.Unit, id mail.ID) { rig.Must(s, mail.Ack(s.tx, box.ID, box.ID, id)) }

func (s *scene) conducted(id string) task.Task {
	t, err := task.Add(s.tx, s.repository, id, task.Spec{Title: "T"})
	rig.Must(s, err)
	rig.Must(s, t.Claim(s.tx, task.Claim{Holder: s.w, Conducted: true}))
	return t
}

func (s *scene) run(exitStatus int) {
	job, err := lifecycle.BeginRun(s.tx, "job", "/")
	rig.Must(s, err)
	rig.Must(s, lifecycle.EndRun(s.tx, job.ID, exitStatus, nil))
}

// want checks each item's kind and next command.
func (s *scene) want(items ...string) {
	s.Helper()
	s.wantFor(attention.Filter{}, items...)
}

func (s *scene) wantFor(f attention.Filter, want ...string) {
	s.Helper()
	items, err := attention.List(s.tx, f)
	rig.Must(s, err)
	var got []string
	for _, item := range items {
		got = append(got, fmt.Sprintf("%s: %s", item.Kind, strings.TrimPrefix(item.Next, "parley ")))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		s.Fatalf("the list is %q, and not %q", got, want)
	}
}

var (
	question = mail.Request{Ask: []string{"Why?"}}
	request  = mail.Request{Action: "drop", Target: "db"}
)

var scenes = map[string]func(*scene){
	"a question goes with a reply or an ack": func(s *scene) {
		s.send(s.w, mail.Request{Report: true}, s.me)
		s.send(s.w, question, s.session("peer", 0))
		first := s.send(s.w, question, s.me)
		second := s.send(s.w, question, s.me)
		s.want("question: mail reply m3 --ack --body 'TEXT'", "question: mail reply m4 --ack --body 'TEXT'")
		rig.Must(s, mail.MarkHandled(s.tx, s.me.ID, first))
		s.apply(s.w, unit.Closed)
		s.want("question: mail ack m4")
		s.ack(s.me, second)
		s.want()
	},
	"an agent's ack does not settle the owner's copy": func(s *scene) {
		peer := s.session("peer", 0)
		s.ack(peer, s.send(s.w, question, peer, s.me))
		s.want("question: mail reply m1 --ack --body 'TEXT'")
	},
	"only a decision ends a request": func(s *scene) {
		id := s.send(s.w, mail.Request{Ask: question.Ask, Action: "drop", Target: "db"}, s.me)
		s.ack(s.me, id)
		s.want("approval: decision approve m1")
		s.apply(s.w, unit.Closed)
		s.want("approval: decision deny m1")
		by := decision.Issuer{Sender: mail.Sender{From: s.me}, Author: caller.Principal{Kind: caller.Person}.Author()}
		_, err := decision.Deny(s.tx, by, id, decision.Grant{TTL: time.Hour})
		rig.Must(s, err)
		s.want()
	},
	"a shell can hold no decision": func(s *scene) {
		shell, err := caller.Principal{Kind: caller.Script}.Address(s.tx)
		rig.Must(s, err)
		s.send(shell, request, s.me)
		s.send(s.w, question, shell)
		s.want("approval: decision deny m1")
	},
	"a dialog is one item, until it closes": func(s *scene) {
		root := s.apply(s.session("root", 0), unit.DialogOpened)
		s.ack(s.me, mail.ID(s.apply(s.w, unit.DialogOpened).Notice))
		s.send(s.w, mail.Request{Notice: mail.Unwakeable}, s.me)
		s.want("dialog: unit focus w", "dialog: unit focus root")
		s.apply(root, unit.TurnBegan)
		s.apply(s.w, unit.TurnBegan)
		s.want("obstacle: mail read m2")
		s.apply(s.w, unit.ProcessEnded)
		s.want("crash: unit resume u:2")
	},
	"a crash goes with a resume, an ack or a close": func(s *scene) {
		for _, dealWith := range []func(unit.Unit){
			func(u unit.Unit) { s.apply(u, unit.Launched) },
			func(u unit.Unit) { s.ack(s.me, mail.ID(u.Notice)) },
			func(u unit.Unit) { s.apply(u, unit.Closed) },
		} {
			s.apply(s.w, unit.Launched)
			crashed := s.apply(s.w, unit.ProcessEnded)
			s.want("crash: unit resume u:2")
			dealWith(crashed)
			s.want()
		}
	},
	"a task outlives its worker's crash": func(s *scene) {
		t := s.conducted("a")
		rig.Must(s, t.Submit(s.tx, task.Submission{Branch: "a"}))
		s.apply(s.w, unit.ProcessEnded)
		s.want()
		rig.Must(s, t.GiveUp(s.tx, "it failed", ""))
		s.want("stuck-task: task retry a")
		s.apply(s.w, unit.Closed)
		rig.Must(s, t.Retry(s.tx, "me", task.RetryOptions{}))
		s.want()
	},
	"a task takes its question with it": func(s *scene) {
		t := s.conducted("a")
		rig.Must(s, t.Ask(s.tx, int64(s.send(s.w, question, s.me)), "Why?"))
		_, err := t.Drop(s.tx, "")
		rig.Must(s, err)
		s.want()
	},
	"a job's failure is told once until it succeeds": func(s *scene) {
		s.run(3)
		s.run(4)
		s.want("failed-job: mail ack m1")
		s.run(0)
		s.want()
		s.run(3)
		s.ack(s.me, 2)
		s.run(3)
		s.want()
	},
	"with no owner nothing is lost": func(s *scene) {
		s.apply(s.me, unit.Closed)
		shell, err := caller.Principal{Kind: caller.Person}.Address(s.tx)
		rig.Must(s, err)
		s.run(3)
		s.send(s.w, question, shell)
		s.wantFor(attention.Filter{}, "question: mail reply m1 --ack --body 'TEXT'", "failed-job: unit close job")
	},
	"the first owner inherits what waited": func(s *scene) {
		s.apply(s.me, unit.Closed)
		shell, err := caller.Principal{Kind: caller.Person}.Address(s.tx)
		rig.Must(s, err)
		s.ack(shell, s.send(s.w, question, shell))
		asked := s.send(s.w, question, shell)
		s.send(s.w, mail.Request{Notice: mail.Flooded}, shell)
		first := s.owner("first")
		s.owner("first")
		s.want("question: mail reply m2 --ack --body 'TEXT'", "obstacle: mail read m3")
		s.wantFor(attention.Filter{Owner: s.owner("second").ID})
		s.ack(first, asked)
		s.want("obstacle: mail read m3 --owner first")
	},
	"each owner has their own, and what is nobody's": func(s *scene) {
		you := s.owner("you")
		s.apply(s.session("grandchild", s.w.ID), unit.DialogOpened)
		s.apply(s.session("root", 0), unit.DialogOpened)
		s.send(s.w, question, you)
		flood := s.send(s.w, mail.Request{Notice: mail.Flooded}, s.me, you)
		s.wantFor(attention.Filter{Owner: you.ID},
			"dialog: unit focus root", "question: mail reply m2 --ack --body 'TEXT' --owner you", "obstacle: mail read m3 --owner you")
		s.ack(you, flood)
		s.wantFor(attention.Filter{Owner: s.me.ID}, "dialog: unit focus grandchild", "dialog: unit focus root")
	},
	"another repository's are left out": func(s *scene) {
		s.send(s.w, request, s.me)
		s.apply(s.w, unit.DialogOpened)
		s.wantFor(attention.Filter{Scope: git.Within(git.Identify(rig.EmptyRepository(s.T)))})
		s.wantFor(attention.Filter{Scope: git.Within(s.repository)}, "dialog: unit focus w", "approval: decision approve m1")
	},
	"many are acked at once, and no later one": func(s *scene) {
		s.send(s.w, question, s.me)
		s.send(s.w, request, s.me)
		s.send(s.w, mail.Request{}, s.me)
		batches, err := mail.UnreadBatches(s.tx, s.me.ID, git.Scope{}, 3)
		rig.Must(s, err)
		s.send(s.w, question, s.me)
		s.ack(s.me, 3)
		acked, err := batches[0].Ack(s.tx, s.me.ID)
		if err != nil || fmt.Sprint(acked) != "[m1 m2]" {
			s.Fatalf("acked %v: %v", acked, err)
		}
		s.want("approval: decision approve m2", "question: mail reply m4 --ack --body 'TEXT'")
	},
}

// errUndo ends a scene's transaction, so that the next finds the hub as it was.
var errUndo = errors.New("undo")

func TestWhatNeedsThePerson(t *testing.T) {
	repository := git.Identify(rig.EmptyRepository(t))
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		for name, play := range scenes {
			t.Run(name, func(t *testing.T) {
				err := h.Write(t.Context(), func(tx *hub.Tx) error {
					s := &scene{T: t, tx: tx, repository: repository}
					s.me = s.owner("me")
					s.w = s.session("w", s.me.ID)
					play(s)
					health, err := archive.Check(tx)
					if err != nil || len(health.Problems) > 0 {
						t.Errorf("the hub has problems: %v, %v", health.Problems, err)
					}
					return errUndo
				})
				if !errors.Is(err, errUndo) {
					t.Fatal(err)
				}
			})
		}
	})
}

func TestTheMigrationKeepsWhatWaited(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, tx.Restore(1, func([]hub.Table) error {
				return tx.Exec(`INSERT INTO unit VALUES
					(1, 'me', 'me', '', 'owner', 'held', 0, 0, '', '', FALSE, 'unknown', 1, '', 0, FALSE, '', '', '', '', '', FALSE, 0, '', '', FALSE, ''),
					(2, 'j', 'j', '', 'script', 'held', 0, 0, '', '', FALSE, 'unknown', 1, '', 0, FALSE, '', '', '', '', '', FALSE, 0, '', '', FALSE, '');
					INSERT INTO message VALUES
					(1, 2, 0, 2, 1, 'm1', '', '', '{"ask":["Why?"],"report":true}', '', '', ''),
					(2, 2, 0, 2, 1, 'm2', '', '', '{"ask":["Acked?"]}', '', '', ''),
					(3, 2, 0, 2, 1, 'm3', '', '', '{"notice":"flooded"}', '', '', ''),
					(4, 2, 0, 2, 1, 'm4', '', '', '{"action":"a","target":"t"}', 'a', '', ''),
					(5, 2, 0, 2, 1, 'm5', '', '', '{"action":"a","target":"t"}', 'a', '', '');
					INSERT INTO delivery VALUES (1, 1, 0, 0, 0), (2, 1, 0, 1, 1), (3, 1, 0, 0, 0), (4, 1, 0, 1, 1), (5, 1, 0, 1, 1);
					INSERT INTO decision VALUES (1, 'denied', 2, 1, 4, 1, 'a', 't', '', '', '', '[]')`)
			}))
			s := &scene{T: t, tx: tx}
			s.want("approval: decision approve m5", "question: mail reply m1 --ack --body 'TEXT'", "obstacle: mail read m3")
			return nil
		}))
	})
}
