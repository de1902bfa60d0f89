package e2e

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// atOnce makes n calls together, and gives their results.
func atOnce[R any](n int, run func(i int) R) []R {
	results := make([]R, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { results[i] = run(i) })
	}
	all.Wait()
	return results
}

func allSucceed(t *testing.T, results []rig.Result) {
	t.Helper()
	for _, r := range results {
		if r.Code != 0 {
			t.Fatal(r)
		}
	}
}

// oneWins checks that exactly one succeeded, and that the rest met this conflict.
func oneWins(t *testing.T, conflict string, results []rig.Result) {
	t.Helper()
	winners := 0
	for _, r := range results {
		if r.Code == 0 {
			winners++
		} else if r.Code != 4 || !strings.Contains(r.Stderr, conflict) {
			t.Fatalf("want the conflict %q, got %s", conflict, r)
		}
	}
	if winners != 1 {
		t.Fatalf("want one winner: %v", results)
	}
}

// together runs n copies of a command at once.
func together(b *rig.Box, n int, argv ...string) []rig.Result {
	return atOnce(n, func(int) rig.Result { return b.Try(argv...) })
}

func TestRacesForOneThing(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		// The hub has never been opened.
		oneWins(t, "is held by", together(b, 16, "parley", "unit", "register", "--handle", "w"))
		allSucceed(t, together(b, 8, "parley", "mail", "send", "--to", "w", "--key", "k", "--body", "b"))
		w := b.As("w")
		w.Parley("mail", "inbox").Want(t, "total=1")
		oneWins(t, "already", together(w, 8, "parley", "mail", "ack", "m1"))
		b.Person().Parley("decision", "issue", "--to", "w", "--action", "a", "--target", "t", "--words", "Go.")
		oneWins(t, "spent", together(w, 8, "parley", "decision", "use", "d1", "--action", "a", "--target", "t"))
	})
}

func TestSendersListersAndAckers(t *testing.T) {
	const senders = 32
	const each = 5
	const listings = 40
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "w")
		w := b.As("w")
		loop := func(box *rig.Box, n int, command string) rig.Result {
			return box.Try("sh", "-ec", fmt.Sprintf("for i in $(seq %d); do %s; done", n, command))
		}
		results := atOnce(senders+3, func(i int) rig.Result {
			switch i {
			case 0:
				return loop(w, senders*each, "parley mail await --ack --timeout 1m --format json")
			case 1, 2:
				return loop(w, listings, "parley mail inbox --unread --limit 1000 --format json")
			}
			return loop(b, each, fmt.Sprintf("parley mail send --to w --body %d-$i", i))
		})
		allSucceed(t, results)
		bodies := map[string]bool{}
		for i, line := range slices.Collect(strings.Lines(results[0].Stdout)) {
			bodies[rig.ParseJSON(line).Want(t, fmt.Sprintf("id=m%d", i+1)).Text("body")] = true
		}
		if len(bodies) != senders*each {
			t.Fatalf("the reader got %d different messages", len(bodies))
		}
		pages := slices.Collect(strings.Lines(results[1].Stdout + results[2].Stdout))
		if len(pages) != 2*listings {
			t.Fatalf("the listers got %d pages", len(pages))
		}
		for _, line := range pages { // A page and its count are of one moment.
			page := rig.ParseJSON(line)
			page.Want(t, fmt.Sprint("unread=", len(page.List("messages"))))
		}
		b.Parley("hub", "check")
	})
}

func TestAFollowerResumesFromItsCursor(t *testing.T) {
	const writers = 32
	const each = 8
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("hub", "check")
		written := make(chan []rig.Result, 1)
		go func() {
			written <- atOnce(writers, func(int) rig.Result {
				return b.Try("sh", "-ec", fmt.Sprintf("for i in $(seq %d); do parley event append --type heartbeat; done", each))
			})
		}()
		random := rand.New(rand.NewPCG(seed(), 1))
		for cursor := 0; cursor < writers*each; {
			ctx, kill := context.WithCancel(t.Context())
			follower := b.Command(ctx, "parley", "event", "list", "--follow", "--format=json", "--after", strconv.Itoa(cursor))
			out, err := follower.StdoutPipe()
			rig.Must(t, err)
			rig.Must(t, follower.Start())
			lines := bufio.NewScanner(out)
			stop := min(cursor+1+random.IntN(30), writers*each)
			for cursor < stop {
				if !lines.Scan() {
					t.Fatalf("the follower ended after event %d: %v", cursor, lines.Err())
				}
				cursor++
				rig.ParseJSON(lines.Text()).Want(t, fmt.Sprint("seq=", cursor))
			}
			kill()
			_ = follower.Wait() // It was killed.
		}
		allSucceed(t, <-written)
	})
}

func TestTwelveCommitters(t *testing.T) {
	places := map[string]func(b *rig.Box) *rig.Box{
		"a branch": func(b *rig.Box) *rig.Box { return b.Repo() },
		"a first commit": func(b *rig.Box) *rig.Box {
			b.Run("git", "init", "-q")
			return b
		},
		"a detached HEAD": func(b *rig.Box) *rig.Box {
			b.Repo().Run("git", "checkout", "-q", "--detach")
			return b
		},
		"a worktree": func(b *rig.Box) *rig.Box {
			b.Repo().Run("git", "worktree", "add", "-q", "../side")
			return b.In("../side")
		},
		"a subdirectory": func(b *rig.Box) *rig.Box { return b.Repo().In("sub") },
		"a hook that rewrites": func(b *rig.Box) *rig.Box {
			b.Repo().Write(".git/hooks/pre-commit", `#!/bin/sh
for f in $(git diff --cached --name-only | grep -v plain); do echo formatted > $f; git add $f; done
`)
			return b
		},
	}
	for name, prepare := range places {
		t.Run(name, func(t *testing.T) {
			b := prepare(rig.NewBox(t))
			// Twelve commit with parley, and four more with plain git.
			isPlain := func(i int) bool { return i%4 == 0 }
			file := func(i int) string {
				if isPlain(i) {
					return fmt.Sprint("plainfile", i)
				}
				return fmt.Sprint("file", i)
			}
			for i := range 16 {
				b.Write(file(i), "content\n")
			}
			allSucceed(t, atOnce(16, func(i int) rig.Result {
				if isPlain(i) { // git gives up at a lock, or when HEAD moves.
					return b.Try("sh", "-c", `until git add $0 && git commit -qm $0 $0; do sleep 0.02; done`, file(i))
				}
				return b.Try("parley", "commit", "-m", file(i), "--postcondition", "run:sleep 0.02; test -s "+file(i), file(i))
			}))
			for i := range 16 {
				// One commit touched it, and that touched nothing else.
				log := b.Run("git", "log", "--relative", "--full-diff", "--name-status", "--format=%s", "--", file(i))
				if log != file(i)+"\n\nA\t"+file(i) {
					t.Errorf("the history of %s is:\n%s", file(i), log)
				}
			}
			if left := b.Run("git", "status", "--porcelain"); left != "" {
				t.Errorf("the index is out of step:\n%s", left)
			}
		})
	}
}

func TestACommitOfTheWholeIndexRevertsNothing(t *testing.T) {
	b := rig.NewBox(t).Repo()
	const committers = 12
	const plainCommits = 20
	// git gives up at a lock, or when HEAD moves, so each plain commit is tried until it lands.
	const commitPlainly = `for i in $(seq $0); do until git commit -q --allow-empty -m plain; do sleep 0.01; done; done`
	allSucceed(t, atOnce(committers+1, func(i int) rig.Result {
		if i == committers {
			return b.Try("sh", "-c", commitPlainly, strconv.Itoa(plainCommits))
		}
		return b.Try("sh", "-c", "touch $0 && parley commit -m $0 $0", fmt.Sprint("file", i))
	}))
	if landed := b.Run("git", "rev-list", "--count", "--grep=plain", "HEAD"); landed != strconv.Itoa(plainCommits) {
		t.Fatalf("%s of %d plain commits landed", landed, plainCommits)
	}
	if log := b.Run("git", "log", "--grep=plain", "--format=", "--name-status"); log != "" {
		t.Fatalf("a plain commit changed:\n%s", log)
	}
	if files := strings.Fields(b.Run("git", "ls-tree", "--name-only", "HEAD")); len(files) != committers+1 {
		t.Fatalf("want the README and a file from each committer, got %v", files)
	}
}

func TestManySpawnsAndSenders(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	b := rig.NewBox(t).Repo()
	b.Write("~/.config/parley/config.toml", standIns)
	results := atOnce(34, func(i int) rig.Result {
		return b.Try("parley", "unit", "spawn", "--harness", "bot", "--worktree", "--handle", fmt.Sprint("w", i))
	})
	handle := fmt.Sprint("w", slices.IndexFunc(results, func(r rig.Result) bool { return r.Code == 0 }))
	refused := slices.DeleteFunc(results, func(r rig.Result) bool { return r.Code == 0 })
	if len(refused) != 2 {
		t.Fatalf("want two past the limit: %v", refused)
	}
	for _, r := range refused {
		rig.Contains(t, r.String(), "exit 2\n", "limit of 32 live children")
	}
	rig.Must(t, os.Remove(b.Path("~/bot.log")))
	for _, r := range atOnce(6, func(int) rig.Result {
		return b.Try("parley", "--format=json", "mail", "send", "--to", handle, "--body", "b")
	}) {
		rig.ParseJSON(r.Stdout).Want(t, "deliveries.0.rung=true")
	}
	log := b.Read("~/bot.log")
	wakeUps := strings.Count(log, "\n")
	merged := wakeUps > 0 && wakeUps < 6
	if !merged || wakeUps != strings.Count(log, "[parley]") {
		t.Fatalf("want whole lines, and merged wake-ups:\n%s", log)
	}
}
