package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Step is one answer of the scripted model.
type Step struct {
	Say string
	// Run is a shell command to call, and Escalate asks to run it outside the sandbox.
	Run      string
	Escalate bool
	// Also is a second shell command in the same answer.
	Also string
	// Tool is any other tool to call, with its Input. For Codex an MCP server's is
	// NAMESPACE/NAME.
	Tool  string
	Input map[string]any
	// Status is an HTTP error to give instead.
	Status int
	// Limit, if set, refuses the request as its provider does at a limit.
	Limit *Limit
	// Tokens is what the answer reports, if not the default.
	Tokens Tokens
	// Until holds the answer back while it is open.
	Until chan struct{}
	// Reasoning is streamed as the start of the model's thoughts. Nothing follows it,
	// and the connection stays open.
	Reasoning string
	// Begins is like Reasoning, for the start of an answer.
	Begins string
	// From makes the step from the request that it answers.
	From func(Request) Step
}

// Tokens are an answer's counts. They do not overlap, and each wire format adds them up in its own way.
type Tokens struct{ Input, CacheRead, CacheWrite, Output, Reasoning int }

func (s Step) tokens() Tokens { return cmp.Or(s.Tokens, Tokens{Input: 10, Output: 2}) }

func (t Tokens) prompt() int { return t.Input + t.CacheRead + t.CacheWrite }

func (t Tokens) completion() int { return t.Output + t.Reasoning }

// Limit is a provider's refusal with status 429.
type Limit struct {
	// ResetsAt is when a plan's allowance returns. Zero is a limit on the rate, with no time given.
	ResetsAt time.Time
}

// Request is what a harness has sent to the model.
type Request struct {
	Harness string
	// New is the text since the model last spoke, and All is the whole request's.
	New, All string
	// Readable is New as a model reads it: in order, and without the wire format's own words.
	Readable string
	At       time.Time
}

type script struct {
	harness, trigger string
	steps            []Step
}

// Model is a model server that speaks each harness's wire format. Unless a script
// says otherwise it answers OK.
type Model struct {
	URL string

	mu       sync.Mutex
	scripts  []script
	queued   map[string][]Step
	defaults map[string]Step
	requests []Request
	limit    *Limit
}

// NewModel starts a model on loopback. A harness is known by the first part of its path.
func NewModel(t testing.TB) *Model {
	m := &Model{queued: map[string][]Step{}, defaults: map[string]Step{}}
	server := httptest.NewServer(m)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		// The output of an agent's commands comes back to its model.
		for _, request := range m.Requests("") {
			WantNoCrash(t, "a command of "+request.Harness, request.New)
		}
		if all := m.Requests(""); t.Failed() && len(all) > 0 {
			last := all[len(all)-1]
			t.Logf("the last of %d requests, from %s: …%s", len(all), last.Harness, last.New[max(0, len(last.New)-900):])
		}
	})
	m.URL = server.URL
	return m
}

// On has the model take these steps, once, from the first request of a harness
// whose new text holds the trigger.
func (m *Model) On(harness, trigger string, steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, script{harness: harness, trigger: trigger, steps: steps})
}

// Otherwise has the model take this step, in place of OK, whenever no script has one for a harness.
func (m *Model) Otherwise(harness string, step Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.defaults[harness] = step
}

// SetLimit has the model refuse every request, until it is called with nil. Scripts wait meanwhile.
func (m *Model) SetLimit(limit *Limit) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limit = limit
}

// Requests lists the requests so far whose new text holds a phrase.
func (m *Model) Requests(phrase string) []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r Request) bool { return !strings.Contains(r.New, phrase) })
}

// Hears waits for a request whose new text holds a phrase.
func (m *Model) Hears(t testing.TB, phrase string) Request {
	t.Helper()
	Eventually(t, "the model hears "+phrase, func() bool { return len(m.Requests(phrase)) > 0 })
	return m.Requests(phrase)[0]
}

// next records a request, and takes the step that answers it. The serial counts the requests.
func (m *Model) next(r Request) (step Step, serial int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r)
	serial = len(m.requests)
	if m.limit != nil {
		return Step{Limit: m.limit}, serial
	}
	triggered := slices.IndexFunc(m.scripts, func(s script) bool {
		return s.harness == r.Harness && strings.Contains(r.New, s.trigger)
	})
	if triggered >= 0 {
		m.queued[r.Harness] = append(m.queued[r.Harness], m.scripts[triggered].steps...)
		m.scripts = slices.Delete(m.scripts, triggered, triggered+1)
	}
	queue := m.queued[r.Harness]
	if len(queue) == 0 {
		if step, ok := m.defaults[r.Harness]; ok {
			return step, serial
		}
		return Step{Say: "OK"}, serial
	}
	m.queued[r.Harness] = queue[1:]
	return queue[0], serial
}

// stepFor chooses the answer to a request's body.
func (m *Model) stepFor(path string, body object) (step Step, serial int) {
	// A request with no tools is a harness's own, such as for a session's name.
	tools, _ := body["tools"].([]any)
	if len(tools) == 0 || strings.HasSuffix(path, ":generateContent") {
		return Step{Say: "A title"}, 0
	}
	request := Request{
		Harness:  strings.Split(path, "/")[1],
		New:      strings.Join(texts(sinceModel(body)), "\n"),
		All:      strings.Join(texts(body), "\n"),
		Readable: strings.Join(readableTexts(sinceModel(body)), "\n"),
		At:       time.Now(),
	}
	step, serial = m.next(request)
	if step.From != nil {
		step = step.From(request)
	}
	return step, serial
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The server notices a closed connection only once the whole body has been read.
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var body object
	countsTokens := strings.Contains(r.URL.Path, "count")
	if err := json.Unmarshal(raw, &body); err != nil || countsTokens {
		http.NotFound(w, r)
		return
	}
	step, serial := m.stepFor(r.URL.Path, body)
	if step.Until != nil {
		select {
		case <-step.Until:
		case <-r.Context().Done():
		}
	}
	if step.Limit != nil {
		refuse(w, r.URL.Path, *step.Limit)
		return
	}
	if step.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(step.Status)
		fmt.Fprintf(w, `{"error":{"code":%d,"type":"error","message":"%[1]d %s"}}`, step.Status, http.StatusText(step.Status))
		return
	}
	if step.Begins != "" {
		streamBeginning(w, r.URL.Path, step.Begins)
		<-r.Context().Done()
		return
	}
	if step.Reasoning != "" {
		streamReasoning(w, r.URL.Path, step.Reasoning)
		<-r.Context().Done()
		return
	}
	answer(w, r.URL.Path, step, fmt.Sprintf("call_%d_%d", serial, time.Now().UnixMicro()))
}

// sinceModel is the entries of a conversation after the model's last.
func sinceModel(body map[string]any) (entries []any) {
	for _, key := range []string{"messages", "input", "contents"} {
		all, _ := body[key].([]any)
		for _, entry := range all {
			if isFromModel(entry) {
				entries = nil
			} else {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func isFromModel(entry any) bool {
	fields, _ := entry.(object)
	return fields["role"] == "assistant" || fields["role"] == "model" || fields["type"] == "function_call"
}

// texts lists every string in a decoded value.
func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	}
	return all
}

// readableTexts lists the text of the messages and tool results in a decoded value.
func readableTexts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, readableTexts(item)...)
		}
	case map[string]any:
		for _, field := range []string{"text", "content", "output", "parts", "functionResponse", "response"} {
			all = append(all, readableTexts(value[field])...)
		}
	}
	return all
}
