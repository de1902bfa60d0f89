package ntfy

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
)

const token = "tk_0123456789abcdefghijklmnopqrs"

func TestReadToken(t *testing.T) {
	littleEndian := strings.Join(strings.Split(token+"\r\n", ""), "\x00") + "\x00"
	for _, c := range []struct{ content, problem string }{
		{token, ""},
		{token + "\n", ""},
		{"  " + token + " \r\n\r\n", ""},
		{"\ufeff" + token + "\r\n", ""},
		{"\u00a0\"" + token + "\"\n", ""},
		{"\xff\xfe" + littleEndian, ""},
		{"\xfe\xff\x00" + strings.TrimSuffix(littleEndian, "\x00"), ""},
		{littleEndian, ""},
		{" \n", "empty"},
		{"token " + token + " created for user me", "more than one word"},
		{token + "\nX-Click: https://example.org", "more than one word"},
		{"NTFY_TOKEN=" + token, "does not hold"},
		{token[:20], "does not hold"},
	} {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadToken(path)
		if c.problem == "" && got != token {
			t.Errorf("%q: %v", c.content, err)
		}
		if c.problem != "" {
			wantProblem(t, err, c.problem)
		}
	}
	for path, problem := range map[string]string{token: "not the name of a file", "no/" + token: "does not exist", t.TempDir(): "directory"} {
		_, err := ReadToken(path)
		wantProblem(t, err, problem)
	}
}

func wantProblem(t *testing.T, err error, problem string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), problem) || strings.Contains(err.Error()+fault.From(err).Hint, token[3:12]) {
		t.Errorf("want %q and no token, got %v", problem, err)
	}
}

func TestATokenIsNotPrinted(t *testing.T) {
	c := Client{Token: token}
	if printed := fmt.Sprintf("%v %+v %#v %s %q", c, c, c, c.Token, c.Token); strings.Contains(printed, token) {
		t.Fatal(printed)
	}
}

func TestParseAddress(t *testing.T) {
	for raw, want := range map[string]string{
		"https://example.org/work/":  "https://example.org/work",
		"https://example.org":        "https://example.org/parley",
		"https://example.org/ntfy/t": "https://example.org/ntfy/t",
		"http://localhost:8080/t":    "http://localhost:8080/t",
		"http://[::1]/t":             "http://[::1]/t",
	} {
		if got, err := ParseAddress(raw); err != nil || got.String() != want {
			t.Errorf("%s gave %s, %v", raw, got, err)
		}
	}
	for raw, problem := range map[string]string{
		"example.org/t":                        "not an https",
		"http://example.org/t":                 "plain http",
		"http://localhost.example.org/t":       "plain http",
		"http://192.0.2.1/t":                   "plain http",
		"https://:" + token + "@example.org/t": "a login",
		"https://example.org/t?auth=" + token:  "a query",
		"https://example.org/a,b":              "a topic's name",
	} {
		_, err := ParseAddress(raw)
		wantProblem(t, err, problem)
	}
}

func TestAProxyThatHoldsBackASubscriptionIsNamed(t *testing.T) {
	buffering := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, `{"event":"open"}`) // It is never flushed.
		<-r.Context().Done()
	}))
	defer buffering.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantProblem(t, Client{Server: buffering.URL, Token: token}.CheckStream(ctx, "t"), "no answer would arrive")
}
