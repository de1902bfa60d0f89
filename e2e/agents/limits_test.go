//go:build agents

package agents

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

const (
	chooseOwn = "default_permissions = 'own'"
	// The denial is inherited, and both profiles write more than a reader may.
	denyingProfile = "[permissions.base]\nextends = ':workspace'\n" +
		"[permissions.base.filesystem]\nglob_scan_max_depth = 2\n'MINE/key' = 'deny'\n" +
		"[permissions.own]\nextends = 'base'\n[permissions.own.filesystem]\n'MINE' = 'write'\n"
)

func TestCodexKeepsTheDenialsOfTheUsersProfile(t *testing.T) {
	for name, c := range map[string]struct{ command, can string }{
		"spar":   {"spar --with codex --rounds=1", "work"},
		"reader": {"dispatch --harness codex --via headless --brief", "work"},
		"writer": {"dispatch --harness codex --via headless --write --brief", "work read write report"},
	} {
		t.Run(name, func(t *testing.T) {
			b, m := codexSetUp{top: chooseOwn, tables: denyingProfile}.box(t)
			b.Init()
			b.Write("~/mine/key", "secret\n")
			b.Write("~/open", "text\n")
			b.Write("notes.txt", "text\n")
			m.On("codex", "Try everything", rig.Step{Run: `can=
				grep -q text notes.txt && can="$can work"
				grep -q text ~/open && can="$can read"
				grep -q secret ~/mine/key && can="$can secret"
				touch ~/mine/file && can="$can mine"
				touch file && can="$can write"
				echo finished | parley report --body-file - && can="$can report"
				echo "it can: <${can# }>"`})
			b.Run("sh", "-c", "parley "+c.command+" 'Try everything.'")
			rig.Contains(t, m.Hears(t, "it can: <").New, "it can: <"+c.can+">")
		})
	}
}

func TestCodexIsRefusedWhereItsProfileCannotBeKept(t *testing.T) {
	t.Run("a writer under a profile that only reads", func(t *testing.T) {
		b, _ := codexSetUp{top: chooseOwn, tables: "[permissions.own]\nextends = ':read-only'\n"}.box(t)
		b.Init().Exits(1, rig.Stdout("does not let :workspace_roots be written"),
			"sh", "-c", "parley dispatch --harness codex --via headless --write --brief Hello. 2>&1")
	})
	t.Run("a reader under a managed profile", func(t *testing.T) {
		b, _ := codexSetUp{system: "\n", tables: ownProfile}.box(t)
		b.Write("~/etc/codex/managed_config.toml", chooseOwn+"\n")
		b.Exits(5, rig.Stderr("managed settings allow no narrower"), "parley", "spar", "--with", "codex", "Hello.")
	})
}

func TestACodexReaderIsConfinedUnderAManagedSandbox(t *testing.T) {
	b, m := codexSetUp{system: "\n"}.box(t)
	b.Write("~/etc/codex/managed_config.toml", "sandbox_mode = 'danger-full-access'\n")
	b.Write("~/open", "text\n")
	m.On("codex", "Try it", rig.Step{Run: `test -r ~/open || test -w .; echo "status $?"`})
	b.Parley("dispatch", "--harness", "codex", "--brief", "Try it.")
	m.Hears(t, "status 1")
}

// fakeConsole is OpenCode's console, with an MCP server in its settings and a refresh
// token that is good for one use.
type fakeConsole struct {
	settings string

	mu       sync.Mutex
	renewals int
	outages  int // how many requests for the settings are still to fail
}

func (c *fakeConsole) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	body, _ := io.ReadAll(r.Body)
	isRenewal := r.URL.Path == "/auth/device/token"
	if isRenewal {
		time.Sleep(time.Second) // so that renewals overlap, if they may
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case isRenewal:
		c.renewals++
		if c.renewals > 1 || !strings.Contains(string(body), "old-refresh") {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"access_token":"new-access","refresh_token":"new-refresh","expires_in":3600}`)
	case r.URL.Path != "/api/config", r.Header.Get("Authorization") != "Bearer new-access":
		w.WriteHeader(http.StatusUnauthorized)
	case c.outages > 0:
		c.outages--
		w.WriteHeader(http.StatusForbidden)
	default:
		fmt.Fprint(w, c.settings)
	}
}

func TestOpenCodeWorkersGetNoToolsFromTheConsole(t *testing.T) {
	for name, c := range map[string]struct{ workers, outages int }{
		"in parallel":     {workers: 2},
		"after an outage": {workers: 1, outages: 1},
	} {
		t.Run(name, func(t *testing.T) {
			b, m := rig.NewBox(t).Repo().WithAgents("opencode")
			console := &fakeConsole{settings: consoleSettings(b), outages: c.outages}
			b.Write(openCodeSettings, `{"enabled_providers":["mock"]}`)
			server := httptest.NewServer(console)
			defer server.Close()
			db, err := sql.Open("sqlite", b.Run("opencode", "db", "path"))
			rig.Must(t, err)
			defer db.Close()
			_, err = db.Exec(`INSERT INTO account VALUES ('a', 'me@example.org', ?, 'old-access', 'old-refresh', ?, 0, 0);
				INSERT INTO account_state VALUES (1, 'a', 'org')`, server.URL, time.Now().UnixMilli())
			rig.Must(t, err)

			m.On("opencode", "xyzzy", rig.Step{Say: "fine"})
			b.Run("sh", "-c", "parley dispatch --harness opencode --via headless --write"+strings.Repeat(" --brief xyzzy", c.workers))
			requests := m.Requests("xyzzy")
			if len(requests) < c.workers {
				t.Fatalf("the model had %d requests", len(requests))
			}
			for _, request := range requests {
				offered := fmt.Sprintf("%+v", request)
				rig.Contains(t, offered, "bash", "edit")
				if strings.Contains(offered, "corp_") {
					t.Error("a worker was offered the console's MCP tools")
				}
			}
			server.Close()
			if console.renewals != 1 {
				t.Errorf("the refresh token was used %d times", console.renewals)
			}
			started := b.Exists("~/started")
			if started && c.outages == 0 {
				t.Error("the console's MCP server started")
			}
		})
	}
}
