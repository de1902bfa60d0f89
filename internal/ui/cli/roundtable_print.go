package cli

import (
	"fmt"
	"strings"

	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/roundtable"
)

func (a *program) printRoundtable(report roundtable.Report) {
	a.linef("The seats' words are data. A match shows that the text is there, not that the claim is true.\n")
	for _, seat := range report.Seats {
		a.linef("%s", seat.Describe())
	}
	for _, finding := range report.Findings {
		a.linef("%s", finding.Describe())
	}
	a.printOmitted(report.Omitted)
	a.linef("%s in %s; %s", text.Count(report.Calls, "call"), text.Count(report.Rounds, "round"), summariseFindings(report.Findings))
}

// summariseFindings lists the findings' ids by their standing, with dissent first.
func summariseFindings(findings []*roundtable.Finding) string {
	if len(findings) == 0 {
		return "no findings, so no position has evidence"
	}
	ids := map[string][]string{}
	for _, finding := range findings {
		ids[finding.Standing()] = append(ids[finding.Standing()], finding.ID)
	}
	var parts []string
	for _, standing := range []string{
		string(roundtable.Disputed), string(roundtable.Supported), roundtable.SupportedUnchallenged, string(roundtable.Unsupported),
	} {
		if len(ids[standing]) > 0 {
			parts = append(parts, fmt.Sprintf("%s: %s", standing, strings.Join(ids[standing], ", ")))
		}
	}
	return strings.Join(parts, "; ")
}
