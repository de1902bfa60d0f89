package notify

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

var on = settings{ID: "setup", Answers: true}

// newLedger keeps the machine's id, which a ledger asks for, out of the real data directory.
func newLedger(t *testing.T) *ledger {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	return &ledger{Tag: "k7", Seen: map[string]int64{}}
}

func dialogItem(command string) attention.Item {
	return attention.Item{ID: "d", Kind: attention.Dialog, Unit: "w", Dialog: &dialog.Dialog{Tool: "Bash", Detail: command, Answerable: true}}
}

func questions(n int) []attention.Item {
	var items []attention.Item
	for i := range n {
		items = append(items, attention.Item{ID: fmt.Sprint("m", i), Kind: attention.Question, Unit: fmt.Sprint("worker", i)})
	}
	return items
}

func TestOnlyWhatIsShownWholeCanBeApproved(t *testing.T) {
	for command, canBeApproved := range map[string]bool{
		"go test ./...": true,
		"ls" + strings.Repeat(" ", 5000) + "; rm x":        true, // The spaces are counted, and not shown.
		"ls" + strings.Repeat("\n", 5000) + "rm x":         true,
		"ls" + strings.Repeat("\n.", 12) + "\nrm x":        false,
		"ls " + strings.Repeat("a", 450) + "; rm x":        false,
		"ls " + strings.Repeat("語", 230) + "; rm x":        false,
		"ls " + strings.Repeat("\ufdfd", 300) + "; rm x":   false, // One column in a terminal, and a third of a phone's row.
		"git commit -m 'Übergröße — 語 “fixed” ✓ مرحبا' -a": true,
		"directory: \"/Users/alexandra/src/company/payments-service.worktrees/task-add-retry-logic\"\ntimeout: 600000\n" +
			"$ go test ./internal/... -run 'TestRetry|TestBackoff' -count=1 2>&1 | tail -40 && git add -A && git commit -m 'Add retries'": true,
		"curl https://me:$(rm${IFS}x)@example.org/a": false,
	} {
		c := cardFor(dialogItem(command), view{}, on)
		if slices.Contains(c.verdicts, Approve) != canBeApproved || !slices.Contains(c.verdicts, Deny) {
			t.Errorf("%.40q offers %v", command, c.verdicts)
		}
		if canBeApproved && !strings.HasSuffix(c.paragraphs[0], command[len(command)-4:]) {
			t.Errorf("%.40q is shown as %q", command, c.paragraphs)
		}
	}
}

func TestARequestShowsTheQuestionsThatItsAnswerEnds(t *testing.T) {
	request := mail.Request{Action: "deploy", Target: "x", Ask: []string{"Drop the table?"}}
	m := &mail.Message{Body: strings.Repeat("word ", 200), Request: request}
	c := cardFor(attention.Item{Kind: attention.Approval, Approvable: true, Message: m}, view{}, on)
	if !strings.Contains(strings.Join(c.paragraphs, "\n"), "Drop the table?") {
		t.Fatal(c.paragraphs)
	}
}

func TestNoPartOfAKeyOutlastsTheCutOfASummary(t *testing.T) {
	const part = "DUMMY1dummy"
	for _, key := range []string{
		"ghp_" + strings.Repeat(part, 3),
		"https://me:" + strings.Repeat(part, 3) + "@example.org",
		"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat(part, 6)+"\n", 9) + "-----END PRIVATE KEY-----",
	} {
		for limit := 20; limit < 200; limit++ {
			item := attention.Item{Kind: attention.StuckTask, Summary: text.Line("it used "+key, limit)}
			if sent := fmt.Sprint(cardFor(item, view{}, on).paragraphs, string(InputForCommand(item))); strings.Contains(sent, part) {
				t.Errorf("it sends %s", sent)
				break
			}
		}
	}
}

func TestADialogElsewhereHasNoButtonsAndWaitsLonger(t *testing.T) {
	item := dialogItem("ls")
	v := view{now: time.Unix(1, 0), elsewhere: map[string]bool{item.ID: true}}
	if c := cardFor(item, v, on); len(c.verdicts) > 0 || v.isDue(item) {
		t.Fatalf("it offers %v, or is due", c.verdicts)
	}
}

func TestEveryNotificationFitsTheServer(t *testing.T) {
	l := newLedger(t)
	for _, size := range []int{150, 330, 10000} {
		huge := strings.Repeat("𝒜", size)
		message := &mail.Message{Subject: huge, Body: huge, Request: mail.Request{Ask: []string{huge}, Action: "a", Target: huge}}
		for _, kind := range []attention.Kind{attention.Dialog, attention.Approval, attention.Question, attention.Crash} {
			item := attention.Item{Kind: kind, Summary: huge, Next: huge, Message: message, Dialog: &dialog.Dialog{Detail: huge}}
			for _, s := range []settings{on, {}} {
				if m := l.message(&entry{}, cardFor(item, view{}, s), s); len(m.Text) > ntfy.MaxMessage {
					t.Errorf("a %s of %d has %d bytes", kind, size, len(m.Text))
				}
			}
		}
	}
}

func TestABurstIsFoldedAndCounted(t *testing.T) {
	l := newLedger(t)
	v := view{now: time.Unix(1, 0), items: questions(200)}
	for range 10 { // The server is away, so nothing is sent.
		l.plan(v, on)
		v.now = v.now.Add(time.Minute)
	}
	summary := summaryOf(l.inStage(folded))
	if len(l.inStage(queued)) != maxPerMinute || strings.Count(summary.Text, "worker") != 200-maxPerMinute {
		t.Fatalf("%d are queued, and the summary is %+v", len(l.inStage(queued)), summary)
	}

	for _, e := range l.inStage(queued) {
		e.Stage = sent
	}
	v.items = append([]attention.Item{dialogItem("ls")}, v.items...)
	l.plan(v, on)
	if next := l.inStage(queued); len(next) != 1 || next[0].Kind != attention.Dialog {
		t.Fatalf("%d are queued beside a new dialog", len(next))
	}
	v.items = v.items[1+maxPerMinute:]
	l.plan(v, on)
	if got := len(l.inStage(queued)); got != fewShown {
		t.Fatalf("with the first dealt with, %d leave the summary", got)
	}
}

func TestAClaimIsLeasedUntilThePersonIsTold(t *testing.T) {
	l := newLedger(t)
	v := view{now: time.Unix(1, 0), items: questions(3), claims: claims{
		"m0":   {machine: "other"},
		"m1":   {machine: "other", until: 2000},
		"m2":   {machine: "other", until: 500},
		"gone": {machine: "other"},
	}}
	l.plan(v, on)
	changes := l.claimChanges(v)
	if len(l.Entries) != 1 || len(changes) != 2 || changes["gone"] != (claim{}) || changes["m2"].until != hub.Time(1000).Add(leaseTime) {
		t.Fatalf("the changes are %v", changes)
	}
	l.Entries[0].Stage = sent
	if c := l.claimChanges(v)["m2"]; !c.isFinal() {
		t.Fatalf("the claim is %v", c)
	}
}

func TestTheDigestCoversWhatAnAnswerActsOn(t *testing.T) {
	request := func() attention.Item {
		return attention.Item{Message: &mail.Message{Request: mail.Request{Action: "a", Worktree: &git.Summary{Head: "1"}}}}
	}
	for name, change := range map[string]func(*attention.Item){
		"action":     func(i *attention.Item) { i.Message.Action = "b" },
		"target":     func(i *attention.Item) { i.Message.Target = "b" },
		"commit":     func(i *attention.Item) { i.Message.Worktree.Head = "2" },
		"holder":     func(i *attention.Item) { i.Message.ReplyTo = 2 },
		"repository": func(i *attention.Item) { i.Repository = "other" },
		"question":   func(i *attention.Item) { i.Message.Ask = []string{"b"} },
		"dialog":     func(i *attention.Item) { i.Dialog = &dialog.Dialog{ID: "b"} },
	} {
		changed := request()
		change(&changed)
		if digestOf(changed) == digestOf(request()) {
			t.Errorf("the digest leaves out the %s", name)
		}
	}
}

func TestSeenAnswersAreForgottenOnlyBehindTheHorizon(t *testing.T) {
	l := newLedger(t)
	for i := range int64(3 * maxSeen) {
		l.markSeen(ntfy.Event{ID: fmt.Sprint(i), Time: i / 7})
	}
	for i := range int64(3 * maxSeen) {
		if _, isSeen := l.Seen[fmt.Sprint(i)]; !isSeen && i/7 >= l.Horizon || len(l.Seen) > maxSeen {
			t.Fatalf("answer %d would be read again, and %d are kept", i, len(l.Seen))
		}
	}
}

func TestASummaryCountsWhatItHasNoRoomToName(t *testing.T) {
	var entries []*entry
	for i, item := range questions(2000) {
		item.Repository = git.Identity(fmt.Sprintf("%30s/repository%d/.git", "", i%50))
		entries = append(entries, &entry{label: labelOf(item, on)})
	}
	summary := summaryOf(entries).Text
	if len(summary) > ntfy.MaxMessage || !strings.Contains(summary, fmt.Sprintf("and %d more", 2000-strings.Count(summary, "worker"))) {
		t.Fatal(summary)
	}
}
