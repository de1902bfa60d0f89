package hub

import (
	"testing"
)

func TestAHostThatIsNotLocalGetsVerifiedTLSUnlessTheURLSaysOtherwise(t *testing.T) {
	t.Setenv("PGSSLMODE", "prefer")
	for location, want := range map[string]bool{
		"postgres://u@db.example.org/parley":                   true,
		"postgres://u:p%3Fw@10.0.0.1/parley?connect_timeout=1": true,
		"postgres:///parley?host=db.example.org":               true,
		"postgres://u@localhost,db.example.org/parley":         true,
		"postgres://u@localhost.example.org/parley":            true,
		"postgres://u@db.example.org/parley?sslmode=disable":   false,
		"postgres://u@db.example.org/parley?sslmode=require":   false,
		"postgres://u@localhost/parley":                        false,
		"postgres://u@[::1]:5433/parley":                       false,
		"postgres:///parley?host=/run/postgresql":              false,
	} {
		config, err := parsePostgresURL(location)
		if err != nil {
			t.Fatal(location, err)
		}
		isVerified := config.TLSConfig != nil && !config.TLSConfig.InsecureSkipVerify
		for _, fallback := range config.Fallbacks {
			isVerified = isVerified && fallback.TLSConfig != nil && !fallback.TLSConfig.InsecureSkipVerify
		}
		if isVerified != want {
			t.Errorf("%s: want %v", location, want)
		}
	}
}
