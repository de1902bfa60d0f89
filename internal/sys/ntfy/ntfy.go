// Package ntfy is a client for the part of an ntfy server's API that parley uses. It follows no
// redirect, and sends all text as JSON, so that none of it is in a header or a URL.
package ntfy

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const (
	// MaxMessage is the most bytes of a message's text, unless the server has been given another limit.
	MaxMessage = 4096

	requestTimeout = 10 * time.Second
	maxResponse    = 64 << 10

	checkAddress = "check the address, which for a server under a path is https://HOST/PATH/TOPIC"
)

// Priority says how a phone announces a message. Zero is the server's default, with a sound.
type Priority int

// The priorities that parley uses.
const (
	Silent Priority = 2
	High   Priority = 4
)

// Message is a notification. Its text is always plain, and never Markdown.
type Message struct {
	Topic string `json:"topic"`
	// SequenceID names it. A later message of the same name takes its place.
	SequenceID string   `json:"sequence_id,omitempty"`
	Title      string   `json:"title,omitempty"`
	Text       string   `json:"message"`
	Priority   Priority `json:"priority,omitempty"`
	Actions    []Action `json:"actions,omitempty"`
}

// Action is a button.
type Action struct {
	Kind    string            `json:"action"`
	Label   string            `json:"label"`
	URL     string            `json:"url,omitempty"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	Value   string            `json:"value,omitempty"`
}

// PublishButton publishes body to a topic. An app adds no login to a button's request, so the
// button carries the token, unless that is empty. Whoever can read the message can read both.
func PublishButton(label string, to Address, token Token, body string) Action {
	button := Action{Kind: "http", Label: label, URL: to.String(), Method: http.MethodPost, Body: body}
	if token != "" {
		button.Headers = map[string]string{"Authorization": token.Header()}
	}
	return button
}

// CopyButton puts value on the clipboard.
func CopyButton(label, value string) Action { return Action{Kind: "copy", Label: label, Value: value} }

// Event is a message as the server has stored it.
type Event struct {
	Message
	ID   string `json:"id"`
	Kind string `json:"event"`
	// Time is when the server took it, in Unix seconds.
	Time int64 `json:"time"`
}

// Client talks to one server. With no token it is anonymous.
type Client struct {
	Server string
	Token  Token
}

// Publish sends a message.
func (c Client) Publish(ctx context.Context, m Message) (Event, error) {
	// The server reads a title as it would a mail header, in which =? begins an encoded word.
	m.Title = strings.ReplaceAll(m.Title, "=?", "= ?")
	body, err := json.Marshal(m)
	if err != nil {
		return Event{}, err
	}
	var stored Event
	if err := c.call(ctx, http.MethodPost, "/", body, &stored); err != nil {
		return Event{}, err
	}
	if stored.ID == "" {
		return Event{}, c.notNtfy()
	}
	return stored, nil
}

// Withdraw takes a message off the phones that show it.
func (c Client) Withdraw(ctx context.Context, topic, sequenceID string) error {
	err := c.call(ctx, http.MethodDelete, "/"+topic+"/"+sequenceID, nil, &Event{})
	if statusOf(err) == http.StatusNotFound {
		return fault.New(fault.Refused, "%s cannot withdraw a notification", c.Server).
			WithHint("upgrade the server; parley is tested with ntfy 2.21")
	}
	return err
}

// CanRead reports whether the client may read a topic. Only the server's refusal counts as no.
func (c Client) CanRead(ctx context.Context, topic string) (bool, error) {
	var answer struct{ Success bool }
	err := c.call(ctx, http.MethodGet, "/"+topic+"/auth", nil, &answer)
	switch {
	case c.isForbidden(err):
		return false, nil
	case err == nil && !answer.Success:
		return false, c.notNtfy()
	}
	return err == nil, err
}

// CanWrite reports whether the client may publish to a topic. It publishes nothing: the server
// checks the right first, and then refuses the priority.
func (c Client) CanWrite(ctx context.Context, topic string) (bool, error) {
	err := c.call(ctx, http.MethodPost, "/"+topic+"?priority=none", nil, &Event{})
	switch {
	case c.isForbidden(err):
		return false, nil
	case statusOf(err) == http.StatusBadRequest:
		return true, nil
	case err == nil:
		return false, c.notNtfy()
	}
	return false, err
}

func (c Client) isForbidden(err error) bool {
	status := statusOf(err)
	return status == http.StatusForbidden || status == http.StatusUnauthorized && c.Token == ""
}

// call makes one request, and reads its JSON into answer.
func (c Client) call(ctx context.Context, method, path string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	content, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer content.Close()
	whole, err := io.ReadAll(io.LimitReader(content, maxResponse))
	if err != nil {
		return c.unreachable(err)
	}
	if err := json.Unmarshal(whole, answer); err != nil {
		return c.notNtfy()
	}
	return nil
}

// open makes a request, and gives the body of a successful response.
func (c Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.Server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true // After a laptop has slept, a kept connection only waits out the timeout.
	if c.Token != "" {
		request.Header.Set("Authorization", c.Token.Header())
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

// statusError is a response that is not a success.
type statusError int

func (e statusError) Error() string { return strings.ToLower(http.StatusText(int(e))) }

func statusOf(err error) int {
	status, _ := errors.AsType[statusError](err)
	return int(status)
}

// IsRejected reports whether the server refused a message for what it holds, so that sending it
// again cannot help.
func IsRejected(err error) bool {
	return statusOf(err) == http.StatusBadRequest || statusOf(err) == http.StatusRequestEntityTooLarge
}

// refusal leaves out what the server wrote, since a proxy's page may repeat the request's headers.
func (c Client) refusal(response *http.Response) error {
	status := statusError(response.StatusCode)
	switch {
	case status == http.StatusUnauthorized:
		return fault.New(fault.Refused, "%s does not accept the token: %w", c.Server, status).
			WithHint("make one with `ntfy token add USER`, and give it to: parley notify setup")
	case status == http.StatusForbidden:
		return fault.New(fault.Refused, "%s does not let the token use the topic: %w", c.Server, status).
			WithHint("on the server: ntfy access USER 'TOPIC*' read-write")
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return fault.New(fault.Refused, "%s answers with a redirect, and parley follows none", c.Server).
			WithHint("give the address that it leads to: parley notify setup")
	case status == http.StatusNotFound:
		return fault.New(fault.Unconfirmed, "%s answered 404, %w", c.Server, status).
			WithHint(checkAddress)
	}
	return fault.New(fault.Unconfirmed, "%s answered %d, %w", c.Server, int(status), status)
}

func (c Client) unreachable(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	reason := text.Line(c.Token.Hide(err.Error()), 200)
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		return fault.New(fault.Refused, "%s has a certificate that is not trusted: %s", c.Server, reason).
			WithHint("renew or correct it, or add its authority to this machine's trusted certificates")
	}
	return fault.New(fault.Unconfirmed, "%s cannot be reached: %s", c.Server, reason).
		WithHint("check the address, the network, and that the server is running")
}

func (c Client) notNtfy() error {
	return fault.New(fault.Unconfirmed, "%s does not answer as an ntfy server does", c.Server).
		WithHint(checkAddress + ", and that it is not behind a login page")
}
