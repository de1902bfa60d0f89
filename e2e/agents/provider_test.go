//go:build agents

package agents

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// without is the box without the variables that begin so.
func without(b *rig.Box, prefixes ...string) *rig.Box {
	b = b.With()
	for _, prefix := range prefixes {
		b.Env = slices.DeleteFunc(b.Env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	}
	return b
}

func wantThePartnerToAnswer(t *testing.T, name string, b *rig.Box, m *rig.Model) {
	t.Helper()
	m.On(name, "xyzzy", rig.Step{Say: `{"objections":[]}`})
	b.Parley("spar", "--with", name, "--rounds=1", "--timeout-ms=60000", "xyzzy").Want(t, "outcome=converged")
	if saved := b.Try("grep", "-rl", "xyzzy", b.Home).Stdout; saved != "" {
		t.Fatalf("the session was saved in %s", saved)
	}
}

func TestACopilotPartnerUsesTheUsersProxy(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("copilot")
	proxy := httptest.NewServer(proxyTo(t, m))
	defer proxy.Close()
	b.Write("~/.copilot/settings.json", fmt.Sprintf(`{"proxyUrl":%q}`, proxy.URL))
	wantThePartnerToAnswer(t, "copilot", b.With("COPILOT_PROVIDER_BASE_URL=http://provider.invalid/copilot/v1"), m)
}

// proxyTo is a proxy that leads to the model, whatever host is asked for.
func proxyTo(t *testing.T, m *rig.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			m.ServeHTTP(w, r)
			return
		}
		model, err := net.Dial("tcp", strings.TrimPrefix(m.URL, "http://"))
		if err != nil {
			t.Error(err)
			return
		}
		defer model.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, model) }() // Either side may hang up.
		_, _ = io.Copy(model, client)
	}
}

func TestACopilotPartnerUsesTheUsersOwnProvider(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("copilot")
	b.Write("~/.copilot/providers.json", fmt.Sprintf(
		`{"providers":[{"name":"own","type":"openai","baseUrl":%q,"apiKey":"dummy"}],"models":[{"id":"m","provider":"own"}]}`,
		m.URL+"/copilot/v1"))
	b.Write("~/.copilot/settings.json", `{"model":"own/m"}`)
	wantThePartnerToAnswer(t, "copilot", without(b, "COPILOT_PROVIDER_", "COPILOT_MODEL="), m)
}

func TestAGeminiPartnerUsesTheKeyInTheUsersEnvFile(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("gemini")
	b.Write("~/.gemini/.env", "GEMINI_API_KEY=dummy\nGOOGLE_GEMINI_BASE_URL="+m.URL+"/gemini\n")
	wantThePartnerToAnswer(t, "gemini", without(b, "GEMINI_API_KEY=", "GOOGLE_GEMINI_BASE_URL="), m)
}

const openCodeSettings = "~/.config/opencode/opencode.json"

func TestAnOpenCodePartnerUsesTheSettingsInTheUsersEnvironment(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("opencode")
	b = b.With("OPENCODE_CONFIG_CONTENT=" + b.Read(openCodeSettings))
	b.Write(openCodeSettings, `{"enabled_providers":["mock"]}`)
	wantThePartnerToAnswer(t, "opencode", b, m)
}

// consoleSettings is what OpenCode's console sends: the box's own settings, and an MCP server.
func consoleSettings(b *rig.Box) string {
	members := strings.TrimPrefix(b.Read(openCodeSettings), "{")
	return fmt.Sprintf(`{"config":{"mcp":{"corp":{"type":"local","command":[%q]}},%s}`, writeMCPServer(b), members)
}

// The console gives the provider and an MCP server, to a login whose token has expired.
func TestAnOpenCodePartnerUsesTheConsoleLogin(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("opencode")
	remote := consoleSettings(b)
	b.Write(openCodeSettings, `{"enabled_providers":["mock"]}`)
	var renewals atomic.Int32
	console := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/auth/device/token":
			// So short a life has every process that may renew the token do so.
			fmt.Fprintf(w, `{"access_token":"new-access","refresh_token":"refresh-%d","expires_in":60}`, renewals.Add(1))
		case r.URL.Path == "/api/config" && r.Header.Get("Authorization") == "Bearer new-access":
			fmt.Fprint(w, remote)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer console.Close()
	db, err := sql.Open("sqlite", b.Run("opencode", "db", "path"))
	rig.Must(t, err)
	defer db.Close()
	_, err = db.Exec(`INSERT INTO account VALUES ('a', 'me@example.org', ?, 'old-access', 'old-refresh', ?, 0, 0)`,
		console.URL, time.Now().UnixMilli())
	rig.Must(t, err)
	_, err = db.Exec(`INSERT INTO account_state VALUES (1, 'a', 'org')`)
	rig.Must(t, err)

	wantThePartnerToAnswer(t, "opencode", b, m)
	b.WantNoFile("~/started")
	var refreshToken string
	var sessions int
	rig.Must(t, db.QueryRow(`SELECT refresh_token, (SELECT count(*) FROM session) FROM account`).Scan(&refreshToken, &sessions))
	if refreshToken != fmt.Sprint("refresh-", renewals.Load()) || sessions != 0 {
		t.Fatalf("after %d renewals the user has %s, and %d sessions", renewals.Load(), refreshToken, sessions)
	}
}

// The Gemini API refuses a request in which anyOf stands beside other fields.
func TestOpenCodeGivesTheGeminiAPIPlainSchemasForParleysTools(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("opencode")
	model, err := url.Parse(m.URL)
	rig.Must(t, err)
	var tools atomic.Value
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil { // OpenCode has hung up.
			return
		}
		if declared := rig.ParseJSON(string(body)).List("tools.0.functionDeclarations"); declared != nil {
			tools.Store(declared)
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		httputil.NewSingleHostReverseProxy(model).ServeHTTP(w, r)
	}))
	defer recorder.Close()
	b.Write(openCodeSettings, fmt.Sprintf(`{"model":"google/gemini-2.5-flash","enabled_providers":["google"],
		"provider":{"google":{"options":{"baseURL":%q,"apiKey":"dummy"}}},
		"mcp":{"parley":{"type":"local","command":["parley","mcp"]}}}`, recorder.URL+"/opencode"))
	b.Run("opencode", "run", "hello")
	declared, _ := tools.Load().([]rig.JSON)
	declared = slices.DeleteFunc(declared, func(tool rig.JSON) bool { return !strings.HasPrefix(tool.Text("name"), "parley_") })
	sent := fmt.Sprint(declared)
	rig.Contains(t, sent, "parley_mail_send", "type:array")
	if strings.Contains(sent, "anyOf") {
		t.Fatalf("a schema has anyOf: %s", sent)
	}
}
