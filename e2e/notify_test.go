package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

const noWait = "notify_after = '0s'\n"

// ownerBox is a repository with the owner me and the script w.
func ownerBox(t *testing.T, engine string) *rig.Box {
	t.Helper()
	b := rig.NewBox(t).Repo().On(engine)
	b.Write("~/.config/parley/config.toml", noWait+standIns)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	b.Run("parley", "run", "--handle", "w", "--", "true")
	t.Cleanup(func() { killSupervisors(b) })
	return b
}

// phoneBox is ownerBox with notifications on.
func phoneBox(t *testing.T, settings ...string) (*rig.Box, *rig.Ntfy) {
	t.Helper()
	t.Parallel()
	phone := rig.StartNtfy(t, settings...)
	b := ownerBox(t, "sqlite")
	phone.SetUp(b, phone.URL).Want(t, "answers=true")
	return b, phone
}

func killSupervisors(b *rig.Box) {
	b.T.Helper()
	rig.Eventually(b.T, "no supervisor runs", func() bool {
		running := backgroundSupervisors(b)
		for _, p := range running {
			_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have left.
		}
		return len(running) == 0
	})
}

func askToDeploy(b *rig.Box, target string) string {
	b.T.Helper()
	return b.As("w").Parley("report", "--action", "deploy", "--target", target, "--body", "It is ready.").Text("id")
}

func askQuestion(b *rig.Box, question string) {
	b.T.Helper()
	b.As("w").Parley("report", "--ask", question, "--body", "I cannot tell.")
}

func decisionsOf(b *rig.Box) []rig.JSON {
	b.T.Helper()
	return b.Parley("decision", "list").List("decisions")
}

func wantDecisions(b *rig.Box, count int) []rig.JSON {
	b.T.Helper()
	decisions := decisionsOf(b)
	if len(decisions) != count {
		b.T.Fatalf("want %d decisions, got %v", count, decisions)
	}
	return decisions
}

func wantLabels(t *testing.T, n rig.Notification, labels string) {
	t.Helper()
	if n.Labels() != labels {
		t.Fatalf("want the buttons %q on %+v", labels, n)
	}
}

// inFront puts a proxy before the server. intercept may answer a request itself, and otherwise calls pass.
func inFront(t *testing.T, phone *rig.Ntfy, intercept func(w http.ResponseWriter, r *http.Request, pass http.Handler)) string {
	t.Helper()
	target, err := url.Parse(phone.URL)
	rig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // A supervisor has been killed.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, proxy) }))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func TestNotifyButtonsDecideOnce(t *testing.T) {
	t.Parallel()
	for _, engine := range rig.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			phone := rig.StartNtfy(t)
			b := ownerBox(t, engine)
			phone.SetUp(b, phone.URL)
			askToDeploy(b, "staging")
			askToDeploy(b, "production")
			staging := phone.Shows("deploy staging")
			production := phone.Shows("deploy production")
			rig.Contains(t, staging.Title, "app: w asks for approval")

			approve := production.Button(t, "Approve")
			forged := approve
			forged.Body = approve.Body[:3] + strings.Repeat("0", len(approve.Body)-3)
			phone.Press(forged)
			phone.Shows("matches nothing")
			wantDecisions(b, 0)

			phone.Press(staging.Button(t, "Approve"))
			phone.Loses("deploy staging")
			phone.Press(production.Button(t, "Deny"))
			phone.Press(approve)
			phone.Shows("(approve) did not take effect: it had been answered from a phone already")
			decisions := wantDecisions(b, 2)
			decisions[0].Want(t, "state=live", "target=staging", "place=the phone", "holder=w")
			decisions[1].Want(t, "state=denied", "target=production", "place=the phone")

			// With its decision gone from the hub, the request stands again. The old button still does nothing.
			b.SQL("DELETE FROM decision WHERE target = 'production'")
			b.SQL("UPDATE approval_request SET waiting = TRUE WHERE id = 2")
			phone.Press(staging.Button(t, "Deny"))
			phone.Press(approve)
			phone.Shows("(deny) did not take effect")
			phone.Shows("deploy production")
			wantDecisions(b, 1)

			everything := b.Run("parley", "hub", "export") + b.Run("parley", "doctor", "--log")
			everything += b.Try("parley", "doctor").String() + b.Run("ps", "axww")
			for _, secret := range []string{rig.NtfyToken, approve.Body} {
				if strings.Contains(everything, secret) {
					t.Fatalf("%s has leaked", secret)
				}
			}
		})
	}
}

func TestNotifyWaitsAndWithdraws(t *testing.T) {
	b, phone := phoneBox(t)
	b.Write("~/.config/parley/config.toml", "notify_after = '1h'\n")
	b.Person().Parley("decision", "deny", askToDeploy(b, "quickly"))
	id := askToDeploy(b, "slowly")
	theSupervisor(b)
	if shown := phone.Shown(); len(shown) > 0 {
		t.Fatalf("it did not wait: %v", shown)
	}
	b.SQL("UPDATE message SET sent_at = sent_at - 3600000")
	late := phone.Shows("deploy slowly").Button(t, "Approve")
	b.Person().Parley("decision", "deny", id)
	phone.Loses("deploy")
	phone.Press(late)
	phone.Shows("it had been dealt with already")
	wantDecisions(b, 2)[1].Want(t, "state=denied")
	if scale(0, 1) == 1 { // It listens on for a while.
		awaitNoSupervisor(b)
	}
}

func TestNotifyBindsAReplyToItsQuestion(t *testing.T) {
	b, phone := phoneBox(t)
	askQuestion(b, "Which colour?")
	askQuestion(b, "Which size?")
	phone.Shows("Which colour?")
	size := phone.Shows("Which size?")
	code := size.Button(t, "Copy the code").Value
	rig.Contains(t, size.Message, code)

	phone.Type("Blue")
	phone.Shows("has to begin with the code")
	phone.Type(code)
	phone.Shows("it had only the code")
	phone.Type(strings.ToUpper(code) + "Large,\nplease.")
	phone.Loses("Which size?")
	phone.Type(code + "Small")
	phone.Shows("answered from a phone already")
	phone.Shows("Which colour?")
	replies := b.As("w").Parley("mail", "inbox").List("messages")
	if len(replies) != 1 {
		t.Fatalf("the replies are %v", replies)
	}
	replies[0].Want(t, "from=me", "body=Large,\nplease.\n\n(Sent from the phone.)")
}

func TestNotifyIsNotMisledByTheHub(t *testing.T) {
	b, phone := phoneBox(t)
	askToDeploy(b, "staging")
	approve := phone.Shows("deploy staging").Button(t, "Approve")
	killSupervisors(b)
	phone.Press(approve)
	b.SQL(`UPDATE message SET request = replace(request, 'staging', 'production')`)
	b.Parley("status")
	phone.Shows("that notification has been replaced")
	phone.Shows("deploy production")
	wantDecisions(b, 0)
}

func TestNotifyAppliesAnAnswerThatWasSentOffline(t *testing.T) {
	b, phone := phoneBox(t)
	askToDeploy(b, "staging")
	askToDeploy(b, "production")
	fresh := phone.Shows("deploy staging").Button(t, "Approve")
	stale := phone.Shows("deploy production").Button(t, "Approve")
	const ledger = "~/.local/share/parley/notify/*-*.json"
	rig.Eventually(t, "both are recorded", func() bool { return strings.Count(b.Run("sh", "-c", "cat "+ledger), `"stage":"sent"`) == 2 })
	killSupervisors(b)
	b.Run("sh", "-c", `sed -i.old 's/"sent_at":[0-9]*/"sent_at":1/2' `+ledger) // The second is now decades old.
	phone.Press(fresh)
	phone.Press(stale)

	b.Parley("status")
	phone.Shows("had expired")
	wantDecisions(b, 1)[0].Want(t, "target=staging")
	phone.Press(phone.Shows("deploy production").Button(t, "Approve"))
	phone.Loses("deploy production")
	wantDecisions(b, 2)
}

func TestNotifyOutlastsAServerThatHangs(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	proxy := rig.StartProxy(t, phone.URL, 0)
	b := ownerBox(t, "sqlite")
	b.Write("~/.config/parley/config.toml", "notify = ['sh', '-c', 'echo $0 >>~/notified']\n"+noWait)
	phone.SetUp(b, proxy.URL)
	proxy.Silence()
	before := proxy.Connections()
	askToDeploy(b, "staging")
	rig.Eventually(t, "a request hangs", func() bool { return proxy.Connections() > before })

	// Sends, hooks and the supervisor's other work go on meanwhile.
	b.Run("fire", "s", "SessionStart")
	askQuestion(b.With("CODEX_SANDBOX=seatbelt", "CODEX_THREAD_ID=t"), "Which size?")
	rig.Eventually(t, "the supervisor runs the command", func() bool { return strings.Contains(b.Read("~/notified"), "a question") })
	proxy.Cut()
	phone.Shows("deploy staging")
	phone.Shows("Which size?")
}

func TestNotifySurvivesAKillBeforeTheServerAnswers(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	var isHeld atomic.Bool
	front := inFront(t, phone, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.URL.Path != "/" || !isHeld.CompareAndSwap(false, true) {
			pass.ServeHTTP(w, r)
			return
		}
		pass.ServeHTTP(httptest.NewRecorder(), r)
		<-r.Context().Done()
	})
	b := ownerBox(t, "sqlite")
	phone.SetUp(b, front)
	askToDeploy(b, "staging")
	first := phone.Shows("deploy staging")
	killSupervisors(b)
	b.Parley("status")
	rig.Eventually(t, "it is published again", func() bool {
		return len(slices.DeleteFunc(phone.Events(), func(n rig.Notification) bool { return n.Title != first.Title })) == 2
	})
	if shown := phone.Shown(); len(shown) != 1 {
		t.Fatalf("the phone shows %v", shown)
	}
	phone.Press(first.Button(t, "Approve"))
	phone.Loses("deploy staging")
	wantDecisions(b, 1)
}

func TestNotifyAppliesEachReplyOnceThroughKills(t *testing.T) {
	b, phone := phoneBox(t)
	questions := scale(4, 8) // No more get a notification in one minute.
	for i := range questions {
		question := fmt.Sprintf("Is it %d?", i)
		askQuestion(b, question)
		time.Sleep(time.Duration(i*7) * time.Millisecond)
		killSupervisors(b)
		b.Parley("status")
		code := phone.Shows(question).Button(t, "Copy the code").Value
		phone.Type(code + question)
		time.Sleep(time.Duration(i*3) * time.Millisecond)
		killSupervisors(b)
		b.Parley("status")
		phone.Loses("| " + question)
	}
	if replies := b.As("w").Parley("mail", "inbox", "--limit", "100").List("messages"); len(replies) != questions {
		t.Fatalf("%d questions got %d replies", questions, len(replies))
	}
}

// The server has its default limit on the rate of requests.
func TestNotifyFoldsABurst(t *testing.T) {
	b, phone := phoneBox(t, "NTFY_VISITOR_REQUEST_LIMIT_BURST=60")
	items := scale(40, 200)
	b.As("w").Run("sh", "-ec", fmt.Sprintf(`for i in $(seq %d); do parley report --ask "Is it $i?" --body b; done`, items))
	phone.Shows(fmt.Sprintf("app: questions: w (%d)", items-8))
	if events := phone.Events(); len(events) > 20 {
		t.Fatalf("%d items made %d events", items, len(events))
	}
	b.Run("sh", "-c", fmt.Sprintf(`parley mail ack --owner me $(seq %d)`, items))
	phone.Loses("question")
}

func TestNotifyIsStartedByWhateverRaisesAnItem(t *testing.T) {
	t.Parallel()
	for phrase, raise := range map[string]func(*rig.Box){
		"w has a question": func(b *rig.Box) {
			askQuestion(b.With("CODEX_SANDBOX=seatbelt", "CODEX_THREAD_ID=t"), "Which size?")
			if started := backgroundSupervisors(b); len(started) > 0 {
				b.T.Fatalf("a sandbox started %v", started)
			}
			b.Run("fire", "s", "PostToolUse")
		},
		"waits at a dialog": func(b *rig.Box) {
			b.Run("fire", "s", "SessionStart")
			b.Run("fire", "s", "PermissionRequest", `"tool_name":"Bash"`)
		},
		"nightly has failed": func(b *rig.Box) { b.Try("parley", "run", "--handle", "nightly", "--", "false") },
		"task t1": func(b *rig.Box) {
			b.Write("~/.config/parley/config.toml", noWait+"[harness.idler]\nheadless = ['echo']\n")
			b.Parley("task", "add", "Do it", "--check", "true")
			b.Exits(1, rig.Stderr("1 stuck"), "parley", "task", "run", "--headless", "--harness", "idler", "--attempts", "1")
		},
		"asks for approval": func(b *rig.Box) {
			b.Run("sh", "-ec", "git switch -qc work; mkdir .parley; touch .parley/config.toml; git add -f .parley; git commit -qm a")
			b.Run("git", "switch", "-q", "main")
			b.Exits(5, rig.Stdout("approv"), "parley", "land", "work", "--check", "true")
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			b, phone := phoneBox(t)
			raise(b)
			phone.Shows(phrase)
		})
	}
}

func TestNotifyHasOnePublisher(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	laptop := ownerBox(t, "postgres")
	desktop := rig.NewBox(t).At(laptop.Hub)
	desktop.Write("~/.config/parley/config.toml", noWait)
	for _, b := range []*rig.Box{laptop, desktop} {
		phone.SetUp(b, phone.URL)
		for range 2 {
			watch := b.Start("parley", "watch")
			t.Cleanup(func() { watch.Interrupt(rig.Interruption{Signal: syscall.SIGKILL}) })
		}
	}
	rig.Need(t, "tmux", "tmux")
	laptop.Attach()
	laptop.Sees(laptop.Pane("parley", "top"), "Needs")
	t.Cleanup(func() { killSupervisors(desktop) })
	const items = 6
	var senders sync.WaitGroup
	for i := range items {
		senders.Go(func() {
			laptop.As("w").Try("parley", "report", "--action", "deploy", "--target", fmt.Sprint("host", i), "--body", "b")
		})
	}
	senders.Wait()
	for i := range items {
		phone.Press(phone.Shows(fmt.Sprint("deploy host", i)).Button(t, "Approve"))
	}
	phone.Loses("deploy")
	wantDecisions(laptop, items)
	if published := slices.DeleteFunc(phone.Events(), func(n rig.Notification) bool { return n.Event != "message" }); len(published) != items {
		t.Fatalf("%d items were published as %v", items, published)
	}
}

func TestNotifyKeepsAnAgentsTextPlain(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t, "NTFY_MESSAGE_SIZE_LIMIT=300")
	phone.Access("everyone", "parley-answers", "write-only")
	b := ownerBox(t, "sqlite")
	const name = "=?UTF-8?Q?a=0Ab?="
	b.Run("git", "init", "-q", name)
	b.In(name).Run("parley", "run", "--handle", "v", "--", "true")
	phone.SetUp(b, phone.URL)
	const hostile = "[x](https://example.org)\r\nX-Click: https://example.org\u202e " + rig.NtfyToken
	b.In(name).As("v").Parley("report", "--body", "b", "--ask", hostile)
	question := phone.Shows("has a question")
	rig.Contains(t, question.Title, "?UTF-8?Q?a=0Ab?=")
	rig.Contains(t, question.Message, "| [x](https://example.org)", "| X-Click: https://example.org‹U+202E› [token]")
	if question.Click != "" || question.ContentType != "" {
		t.Fatalf("it is not plain: %+v", question)
	}

	askToDeploy(b, "staging")
	approve := phone.Shows("deploy staging").Button(t, "Approve")
	if len(approve.Headers) > 0 {
		t.Fatalf("the button needs no token, and has %v", approve.Headers)
	}
	phone.Press(approve)
	phone.Loses("deploy staging")
	askToDeploy(b, "https://me:hunter22@example.org")
	wantLabels(t, phone.Shows("[masked]@example.org"), "Deny")
	b.As("w").Parley("report", "--action", "deploy", "--target", "big", "--body", strings.Repeat("This server takes less. ", 20))
	wantLabels(t, phone.Shows("See: parley top"), "")
}

func TestNotifyStopsAnswersWhenATopicIsOpened(t *testing.T) {
	b, phone := phoneBox(t)
	askToDeploy(b, "staging")
	approve := phone.Shows("deploy staging").Button(t, "Approve")
	phone.Access("everyone", "parley", "read-only")
	phone.Press(approve)
	phone.Shows("answers are off")
	phone.Shows("did not take effect")
	wantLabels(t, phone.Shows("See: parley top"), "")

	phone.Access("everyone", "parley", "deny")
	b.Exits(1, rig.Stdout("on, and failing", "replace the token"), "parley", "doctor")
	phone.Press(approve)
	phone.SetUp(b, phone.URL)
	deny := phone.Shows("deploy staging").Button(t, "Deny")
	phone.Press(deny)
	phone.Loses("deploy staging")
	wantDecisions(b, 1)[0].Want(t, "state=denied")
}

func TestNotifySetupTestAndOff(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	b := ownerBox(t, "sqlite")
	person := b.Person()
	b.Write("token", rig.NtfyToken)
	b.Write("wrong", "tk_"+strings.Repeat("a", 29))
	setup := func(url, file string) []string {
		return []string{"parley", "notify", "setup", "--ntfy", url, "--token-file", file}
	}
	redirect := inFront(t, phone, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, phone.URL+r.URL.Path, http.StatusTemporaryRedirect)
	})
	portal := inFront(t, phone, func(w http.ResponseWriter, r *http.Request, _ http.Handler) { fmt.Fprint(w, "<html>", r.Header) })

	rig.Contains(t, b.Run("parley", "init"), "parley notify setup")
	rig.Contains(t, b.Try("parley", "doctor").Stdout, "they are off", "parley notify setup")
	b.Exits(3, rig.Stderr("notifications are off"), "parley", "notify", "test")
	b.Exits(5, rig.Stderr("only a person"), setup(phone.URL, "token")...)
	b.As("w").Person().Exits(5, rig.Stderr("only a person"), setup(phone.URL, "token")...)
	person.Exits(5, rig.Stderr("does not accept the token"), setup(phone.URL, "wrong")...)
	person.Exits(5, rig.Stderr("does not let parley publish"), setup(phone.URL+"/other", "token")...)
	person.Exits(5, rig.Stderr("redirect"), setup(redirect, "token")...)
	person.Exits(6, rig.Stderr("does not answer as an ntfy server"), setup(portal, "token")...)
	b.WantNoFile("~/.local/share/parley/notify/ntfy.json")

	phone.Access("everyone", "parley-answers", "read-only")
	rig.Contains(t, person.Succeeds(setup(phone.URL, "token")...).Stderr, "anyone can read", "answers are off")
	askToDeploy(b, "staging")
	wantLabels(t, phone.Shows("deploy staging"), "")
	phone.Access("everyone", "parley-answers", "deny")
	phone.Access("everyone", "parley", "write-only")
	var isDown atomic.Bool
	front := inFront(t, phone, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if isDown.Load() {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
			return
		}
		pass.ServeHTTP(w, r)
	})
	rig.Contains(t, person.Succeeds(setup(front, "token")...).Stderr, "anyone can publish")
	rig.Eventually(t, "it has buttons", func() bool { return phone.Shows("deploy staging").Labels() == "Approve, Deny" })
	b.Parley("notify", "test").Want(t, "answers=true")
	phone.Shows("a test")
	if modes := b.Run("sh", "-c", "find ~/.local/share/parley/notify -perm /077"); modes != "" {
		t.Fatalf("others can read %s", modes)
	}

	isDown.Store(true)
	if report := b.Exits(1, rig.Stdout("on, and failing", "502"), "parley", "doctor"); strings.Contains(report.String(), rig.NtfyToken) {
		t.Fatal(report)
	}
	isDown.Store(false)
	b.Exits(5, rig.Stderr("only a person"), "parley", "notify", "off")
	person.Parley("notify", "off")
	phone.Loses("deploy staging")
	awaitNoSupervisor(b)
	b.WantNoFile("~/.local/share/parley/notify")
}

func TestNotifyCommandReadsEachItem(t *testing.T) {
	t.Parallel()
	b := ownerBox(t, "sqlite")
	b.Write("~/.config/parley/config.toml", "notify = ['sh', '-c', 'cat >>~/items']\n[harness.idler]\nheadless = ['echo']\n"+standIns)
	reads := func(kind string) rig.JSON {
		t.Helper()
		var found rig.JSON
		rig.Eventually(t, "the command reads a "+kind, func() bool {
			for line := range strings.Lines(b.Read("~/items")) {
				found = rig.ParseJSON(line)
				if found.Text("kind") == kind {
					return true
				}
			}
			return false
		})
		return found
	}
	b.As("w").Parley("report", "--subject", "Done", "--body", "private words")
	reads("mail").Want(t, "id=m1", "unit=w")
	askToDeploy(b, "https://me:hunter22@example.org")
	reads("approval").Want(t, "id=m2", "message.target=https://[masked]@example.org")
	askQuestion(b, "Which size?")
	reads("question").Want(t, "summary=Which size?")
	b.Try("parley", "run", "--handle", "nightly", "--", "false")
	reads("failed-job").Want(t, "unit=nightly")
	b.Run("fire", "s", "SessionStart")
	b.Run("fire", "s", "PermissionRequest", `"tool_name":"Bash"`)
	reads("dialog")
	b.Parley("task", "add", "Do it", "--check", "true")
	b.Exits(1, rig.Stderr("1 stuck"), "parley", "task", "run", "--headless", "--harness", "idler", "--attempts", "1")
	reads("stuck-task").Want(t, "task=t1")

	// Its parent is no owner, so no owner is mailed.
	rig.Need(t, "tmux", "tmux")
	rig.Must(t, syscall.Kill(panePID(b, spawnBot(b.As("w"), "child")), syscall.SIGKILL))
	reads("crash").Want(t, "unit=child")
	if items := b.Read("~/items"); strings.Contains(items, "private words") || strings.Contains(items, "It is ready") ||
		strings.Count(items, `"kind":"approval"`) != 1 {
		t.Fatalf("the command read:\n%s", items)
	}
}
