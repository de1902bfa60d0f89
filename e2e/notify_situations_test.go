package e2e

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/ntfy"
)

// No hook tells that a dialog has been answered at its own terminal, and this one is in no pane.
func TestNotifyWithdrawsARootsDialogThatWasAnsweredAtTheDesk(t *testing.T) {
	b, phone := phoneBox(t)
	askToRun(b, "make")
	phone.Shows("$ make")
	for _, p := range b.Processes() { // Only the agent's own file is read.
		b.Write(fmt.Sprintf("~/.claude/sessions/%d.json", p.PID), `{"status":"busy"}`)
	}
	phone.Loses("$ make")
}

func TestNotifyTakesADoubleTapForOne(t *testing.T) {
	b, phone := phoneBox(t)
	askToDeploy(b, "staging")
	askToDeploy(b, "production")
	staging := phone.Shows("deploy staging").Button(t, "Approve")
	production := phone.Shows("deploy production").Button(t, "Approve")
	phone.Press(staging)
	phone.Press(staging)
	phone.Loses("deploy staging")
	phone.Press(production)
	phone.Loses("deploy production")
	askQuestion(b, "Which size?") // It is published after any notice.
	phone.Shows("Which size?")
	if shown := phone.Shown(); len(shown) != 1 {
		t.Fatalf("the phone shows %+v", shown)
	}
	wantDecisions(b, 2)
}

func TestNotifyLeavesNothingBehindOfAnyHub(t *testing.T) {
	b, phone := phoneBox(t)
	other := b.At(b.Path("~/other-hub"))
	other.Parley("unit", "register", "--standing", "--handle", "me")
	other.Run("parley", "run", "--handle", "w", "--", "true")
	askToDeploy(b, "staging")
	askToDeploy(other, "production")
	phone.Shows("deploy staging")
	phone.Shows("deploy production")
	b.Person().Parley("notify", "setup", "--ntfy", phone.URL+"/parley2", "--token-file", b.Path("~/token"))
	phone.Loses("deploy")

	phone.SetUp(b, phone.URL)
	phone.Shows("deploy staging")
	phone.Shows("deploy production")
	b.Person().Parley("notify", "off")
	phone.Loses("deploy")
}

func TestNotifyKeepsItsFilesFromAnAgentThatWorksAtHome(t *testing.T) {
	b, phone := phoneBox(t)
	askToDeploy(b, "staging")
	phone.Shows("deploy staging")
	home := b.In(b.Home)
	home.Run("ln", "-s", ".local/share/parley/notify", "notes")
	for _, file := range []string{".local/share/parley/notify/ntfy.json", "notes/ntfy.json"} {
		home.Exits(5, rig.Stderr("parley's data directory"), "inside", "s", "parley", "report", "--body-file", file)
	}
}

func TestNotifySendsOnlyTitlesToAPublicTopicThatAnyoneWouldGuess(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t, "NTFY_AUTH_DEFAULT_ACCESS=read-write")
	b := ownerBox(t, "sqlite")
	askToDeploy(b, "staging")
	warnings := b.Person().Succeeds("parley", "notify", "setup", "--ntfy", phone.URL).Stderr
	if shown := phone.Shows("asks for approval"); strings.Contains(shown.Message, "staging") {
		t.Fatalf("anyone can read %+v", shown)
	}
	rig.Contains(t, warnings, "only titles")
}

func TestNotifyFindsADataDirectoryThatCronDoesNotKnow(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	cron := ownerBox(t, "sqlite")
	desk := cron.With("XDG_DATA_HOME=" + cron.Path("~/data"))
	phone.SetUp(desk, phone.URL)
	askToDeploy(cron, "staging")
	phone.Press(phone.Shows("deploy staging").Button(t, "Approve"))
	phone.Loses("deploy staging")
	wantDecisions(cron, 1)
	cron.Exits(3, rig.Stderr("set up under XDG_DATA_HOME="+cron.Path("~/data")), "parley", "notify", "test")
	desk.Person().Parley("notify", "off")
	cron.Exits(3, rig.Stderr("notifications are off"), "parley", "notify", "test")
}

func TestNotifyIsOffOnceAMovedDataDirectoryIsDeleted(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	cron := ownerBox(t, "sqlite")
	phone.SetUp(cron.With("XDG_DATA_HOME="+cron.Path("~/data")), phone.URL)
	cron.Run("rm", "-r", cron.Path("~/data/parley/notify"))
	cron.Exits(3, rig.Stderr("notifications are off"), "parley", "notify", "test")
}

func TestNotifyThroughTLSAndAPathPrefix(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t)
	target, err := url.Parse(phone.URL)
	rig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	routes := http.NewServeMux()
	routes.Handle("/push/", http.StripPrefix("/push", proxy))
	front := httptest.NewUnstartedServer(routes)
	front.EnableHTTP2 = true
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ErrorLog = front.Config.ErrorLog
	front.StartTLS()
	t.Cleanup(front.Close)

	b := ownerBox(t, "sqlite")
	b.Write("token", rig.NtfyToken)
	setup := []string{"parley", "notify", "setup", "--token-file", "token", "--ntfy", front.URL + "/push"}
	b.Person().Exits(5, rig.Stderr("certificate", "trusted"), setup...)
	if runtime.GOOS != "linux" { // Elsewhere, SSL_CERT_FILE may be ignored.
		return
	}
	b.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	b = b.With("SSL_CERT_FILE=" + b.Path("ca.pem"))
	b.Person().Exits(6, rig.Stderr("PATH/TOPIC"), setup...)
	phone.SetUp(b, front.URL+"/push").Want(t, "answers=true")
	askToDeploy(b, "staging")
	approve := phone.Shows("deploy staging").Button(t, "Approve")
	approve.URL = strings.Replace(approve.URL, front.URL+"/push", phone.URL, 1)
	rig.Contains(t, approve.URL, phone.URL)
	phone.Press(approve)
	phone.Loses("deploy staging")
	wantDecisions(b, 1)
}

// ntfy stores a message only after it has sent it to those who are listening, here two seconds after.
func TestASubscriberGetsAMessageThatWasNotYetStored(t *testing.T) {
	t.Parallel()
	phone := rig.StartNtfy(t, "NTFY_CACHE_BATCH_TIMEOUT=2s")
	phone.Type("approve")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var isReceived atomic.Bool
	err := ntfy.Client{Server: phone.URL, Token: rig.NtfyToken}.Subscribe(ctx, []string{"parley"}, func(event ntfy.Event) {
		isReceived.Store(event.Text == "approve")
		cancel()
	})
	if !isReceived.Load() {
		t.Fatalf("the message never came: %v", err)
	}
}
