package archive

import (
	"fmt"
	"slices"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

// Health is the result of checking a hub.
type Health struct {
	Units    int64    `json:"units"`
	Messages int64    `json:"messages"`
	Problems []string `json:"problems"`
}

// Check reads the whole hub, and lists what is wrong with its storage or does not add up in its data.
// above are the invariants of the packages that this one may not import.
func Check(tx *hub.Tx, above ...mail.Invariant) (Health, error) {
	problems, err := tx.Verify()
	if err != nil || len(problems) > 0 {
		return Health{Problems: problems}, err
	}
	for _, invariant := range slices.Concat(mail.Invariants(), decision.Invariants(), above) {
		broken, err := hub.Value[int64](tx.Row(`SELECT count(*) FROM ` + invariant.Rows))
		if err != nil {
			return Health{}, err
		}
		if broken > 0 {
			problems = append(problems, fmt.Sprintf("%s: %d", invariant.Problem, broken))
		}
	}
	census, err := unit.TakeCensus(tx)
	if err != nil {
		return Health{}, err
	}
	if census.StraySessions > 0 {
		problems = append(problems, fmt.Sprintf("sessions of no unit: %d", census.StraySessions))
	}
	messages, err := mail.Total(tx)
	return Health{Units: census.Units, Messages: messages, Problems: problems}, err
}
