package setup

import (
	"context"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/wake"
)

// checkUnits reports whether each idle unit on this machine could be woken now.
func checkUnits(ctx context.Context, settings config.Config, location string) []Finding {
	h, err := hub.Open(ctx, location)
	if err != nil {
		return nil // checkHub reports this error.
	}
	defer h.Close()
	checks, err := wake.New(wake.Options{Hub: h, Config: settings}).CheckAll(ctx)
	if err != nil {
		return []Finding{problem("units", err)}
	}
	var findings []Finding
	for _, check := range checks {
		finding := Finding{Name: "unit " + check.To, Status: OK, Detail: "it is idle, and could be woken now"}
		if check.Reason != "" {
			finding.Status = Problem
			finding.Detail = "it could not be woken now: " + check.Reason
			finding.Fix = check.Fix
		}
		findings = append(findings, finding)
	}
	return findings
}
