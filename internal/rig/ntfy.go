package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// NtfyToken is the token of the user "me", who may read and write the topics that begin with parley.
const NtfyToken = "tk_0123456789abcdefghijklmnopqrs"

const (
	// ntfyPassword is a bcrypt hash, which a user has to have. No test logs in with it.
	ntfyPassword = "$2a$10$CggkvljbWJaqfpwLTNTLH.8uG.hC9jKAZV38bZ3KW28E8Ta95Q78y"
	// phoneAddress is where the phone's requests seem to come from, so that they count against no limit.
	phoneAddress = "192.0.2.1"
)

// Ntfy is a real ntfy server that refuses whatever it has not been told to allow, and the
// phone that has subscribed to its topic parley.
type Ntfy struct {
	// URL is the server's, with no topic.
	URL string

	t   testing.TB
	box *Box
}

// StartNtfy runs a server on loopback until the test ends. Each setting is a variable, such as
// NTFY_MESSAGE_SIZE_LIMIT=200.
func StartNtfy(t testing.TB, settings ...string) *Ntfy {
	t.Helper()
	Need(t, RecentNtfy.String(), "micromamba, with which the tests fetch ntfy from conda-forge")
	port, err := freePort()
	Must(t, err)
	address := fmt.Sprintf("127.0.0.1:%d", port)
	b := NewBox(t)
	b.Write("server.yml", "") // in place of the machine's own
	b = b.With(
		"NTFY_CONFIG_FILE="+b.Path("server.yml"),
		"NTFY_LISTEN_HTTP="+address,
		"NTFY_BASE_URL=http://"+address,
		"NTFY_AUTH_FILE="+b.Path("auth.db"),
		"NTFY_CACHE_FILE="+b.Path("cache.db"),
		"NTFY_CACHE_STARTUP_QUERIES=pragma journal_mode = WAL; pragma synchronous = off; pragma busy_timeout = 15000;",
		"NTFY_AUTH_DEFAULT_ACCESS=deny-all",
		"NTFY_AUTH_USERS=me:"+ntfyPassword+":user",
		"NTFY_AUTH_TOKENS=me:"+NtfyToken,
		"NTFY_AUTH_ACCESS=me:parley*:rw",
		"NTFY_BEHIND_PROXY=true",
		"NTFY_VISITOR_REQUEST_LIMIT_EXEMPT_HOSTS="+phoneAddress,
		"NTFY_VISITOR_REQUEST_LIMIT_BURST=10000",
	).With(settings...)
	server := b.Command(t.Context(), RecentNtfy.String(), "serve")
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // It has been killed.

	n := &Ntfy{URL: "http://" + address, t: t, box: b}
	Eventually(t, "ntfy listens", func() bool {
		_, err := n.request(http.MethodGet, n.URL+"/v1/health", nil, "")
		return err == nil
	})
	return n
}

// Access changes a rule, as `ntfy access` does.
func (n *Ntfy) Access(user, topic, permission string) {
	n.t.Helper()
	n.box.Run(RecentNtfy.String(), "access", user, topic, permission)
}

// SetUp has a person turn a box's notifications on. url is the server's, or that of a proxy before it.
func (n *Ntfy) SetUp(b *Box, url string) JSON {
	b.T.Helper()
	b.Write("~/token", NtfyToken+"\n")
	return b.Person().Parley("notify", "setup", "--ntfy", url+"/parley", "--token-file", b.Path("~/token"))
}

// Notification is an event of the topic.
type Notification struct {
	Event       string
	SequenceID  string `json:"sequence_id"`
	Title       string
	Message     string
	ContentType string `json:"content_type"`
	Click       string
	Actions     []Button
}

// Button is a notification's action.
type Button struct {
	Action, Label, URL, Method, Body, Value string
	Headers                                 map[string]string
}

// Labels lists the buttons, as in "Approve, Deny".
func (n Notification) Labels() string {
	var labels []string
	for _, button := range n.Actions {
		labels = append(labels, button.Label)
	}
	return strings.Join(labels, ", ")
}

// Button gives the button with a label.
func (n Notification) Button(t testing.TB, label string) Button {
	t.Helper()
	i := slices.IndexFunc(n.Actions, func(b Button) bool { return b.Label == label })
	if i < 0 {
		t.Fatalf("there is no %s button on %+v", label, n)
	}
	return n.Actions[i]
}

// Events gives all that the topic has had.
func (n *Ntfy) Events() []Notification {
	n.t.Helper()
	lines, err := n.request(http.MethodGet, n.URL+"/parley/json?poll=1&since=all", phoneLogin(), "")
	Must(n.t, err)
	var events []Notification
	for line := range strings.Lines(lines) {
		var event Notification
		Must(n.t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

// Shown gives the notifications that have a title, and have been neither replaced nor withdrawn.
func (n *Ntfy) Shown() []Notification {
	n.t.Helper()
	var shown []Notification
	for _, event := range n.Events() {
		shown = slices.DeleteFunc(shown, func(earlier Notification) bool { return earlier.SequenceID == event.SequenceID })
		if event.Event == "message" && event.Title != "" {
			shown = append(shown, event)
		}
	}
	return shown
}

// Shows waits for a notification that has a phrase in its title or text.
func (n *Ntfy) Shows(phrase string) Notification {
	n.t.Helper()
	var found []Notification
	Eventually(n.t, "the phone shows "+phrase, func() bool {
		found = n.showing(phrase)
		return len(found) > 0
	})
	return found[0]
}

// Loses waits until no notification has a phrase.
func (n *Ntfy) Loses(phrase string) {
	n.t.Helper()
	Eventually(n.t, "the phone no longer shows "+phrase, func() bool { return len(n.showing(phrase)) == 0 })
}

func (n *Ntfy) showing(phrase string) []Notification {
	return slices.DeleteFunc(n.Shown(), func(shown Notification) bool { return !strings.Contains(shown.Title+"\n"+shown.Message, phrase) })
}

// Press makes the request that a button describes, and adds no login, as ntfy's Android app does.
func (n *Ntfy) Press(b Button) {
	n.t.Helper()
	_, err := n.request(b.Method, b.URL, b.Headers, b.Body)
	Must(n.t, err)
}

// Type publishes a message to the topic, as a person does from the app.
func (n *Ntfy) Type(message string) {
	n.t.Helper()
	n.Press(Button{Method: http.MethodPost, URL: n.URL + "/parley", Headers: phoneLogin(), Body: message})
}

func phoneLogin() map[string]string { return map[string]string{"Authorization": "Bearer " + NtfyToken} }

func (n *Ntfy) request(method, url string, headers map[string]string, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("X-Forwarded-For", phoneAddress)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s %s: %s: %s", method, url, response.Status, content)
	}
	return string(content), err
}
