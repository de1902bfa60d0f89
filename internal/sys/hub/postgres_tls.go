package hub

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// needsDefaultTLS reports whether a URL leads off this machine, and does not say how. The
// driver's own default would verify no certificate, and fall back to plain text. PGSSLMODE
// does not count, as it may have been set for some other database.
func needsDefaultTLS(location string, config *pgconn.Config) bool {
	_, query, _ := strings.Cut(location, "?")
	parameters, _ := url.ParseQuery(query) // The driver has accepted it.
	if parameters.Get("sslmode") != "" {
		return false
	}
	isRemote := func(fallback *pgconn.FallbackConfig) bool { return !isLocalHost(fallback.Host) }
	return !isLocalHost(config.Host) || slices.ContainsFunc(config.Fallbacks, isRemote)
}

func isLocalHost(host string) bool {
	isSocketDir := strings.HasPrefix(host, "/")
	return isSocketDir || host == "localhost" || net.ParseIP(host).IsLoopback()
}

func withVerifiedTLS(location string) string {
	address, query, _ := strings.Cut(location, "?")
	return address + "?sslmode=verify-full&" + query
}

// isTLSFailure reports whether a server was reached, but offers no TLS or has a certificate
// that could not be verified.
func isTLSFailure(err error) bool {
	_, isUnverified := errors.AsType[*tls.CertificateVerificationError](err)
	return isUnverified || strings.Contains(err.Error(), "server refused TLS connection")
}
