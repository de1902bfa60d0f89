package ntfy

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// defaultTopic is the topic of a URL that names only a server.
const defaultTopic = "parley"

// topicName leaves room for a suffix in the server's 64 characters.
var topicName = text.Pattern(`^[-_A-Za-z0-9]{1,56}$`)

// Address is a topic on a server.
type Address struct {
	// Server is a URL with no final slash.
	Server string `json:"server"`
	Topic  string `json:"topic"`
}

func (a Address) String() string { return a.Server + "/" + a.Topic }

// HasDefaultTopic reports whether the topic is the one that anybody would try first.
func (a Address) HasDefaultTopic() bool { return a.Topic == defaultTopic }

// ParseAddress reads a topic's URL. Its errors do not repeat the URL, which may hold a password.
func ParseAddress(raw string) (Address, error) {
	const example = "write it as https://ntfy.example.org/TOPIC"
	parsed, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return Address{}, fault.New(fault.Usage, "the ntfy address is not an https:// URL").WithHint(example)
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return Address{}, fault.New(fault.Usage, "the ntfy address has a login, a query or a fragment").
			WithHint(example + ", and give the token with --token-file")
	case parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
		return Address{}, fault.New(fault.Refused, "plain http would show the token and every button to the network").
			WithHint("use https://; http:// is only for this machine's own loopback address")
	}
	prefix, topic := path.Split(strings.TrimRight(parsed.Path, "/"))
	topic = cmp.Or(topic, defaultTopic)
	if !topicName().MatchString(topic) {
		return Address{}, fault.New(fault.Usage, "a topic's name is at most 56 letters, digits, - and _").WithHint(example)
	}
	server := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimRight(prefix, "/")}
	return Address{Server: server.String(), Topic: topic}, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
