package dialog

import (
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// Table is left out of an export. It has whole commands, keys and all, and a row lasts only while its dialog is open.
const Table = "dialog"

// Of gives the open dialog of each of the units that is blocked.
func Of(tx *hub.Tx, units []unit.Unit) (map[unit.ID]Dialog, error) {
	dialogs := map[unit.ID]Dialog{}
	elsewhere := map[unit.ID]bool{}
	var blocked []unit.ID
	for _, u := range units {
		if u.Recorded() == unit.Blocked {
			blocked = append(blocked, u.ID)
			dialogs[u.ID] = onScreen(u)
			elsewhere[u.ID] = u.Elsewhere()
		}
	}
	if len(blocked) == 0 {
		return dialogs, nil
	}
	err := tx.Each(func(row hub.Row) error {
		var owner unit.ID
		var salt string
		var d Dialog
		if err := row.Scan(&owner, &salt, &d.Tool, &d.Detail, &d.Answerable); err != nil {
			return err
		}
		// The id is never stored, so a row that has been rewritten names no dialog that exists.
		d.ID = idOf(owner, salt, d.Tool, d.Detail)
		d.Answerable = d.Answerable && !elsewhere[owner]
		dialogs[owner] = d
		return nil
	}, `SELECT unit, salt, tool, detail, answerable FROM dialog WHERE `+hub.In("unit", blocked))
	return dialogs, err
}

// onScreen is a dialog of which no hook has told.
func onScreen(u unit.Unit) Dialog {
	return Dialog{ID: idOf(u.ID, u.Since().UTC().String(), "", u.Dialog()), Detail: u.Dialog()}
}

// publish makes a request the one that Of gives for its unit.
func (r Request) publish(tx *hub.Tx) error {
	if err := withdraw(tx, r.Unit); err != nil {
		return err
	}
	d := r.Dialog()
	return tx.Exec(`INSERT INTO dialog (unit, salt, tool, detail, answerable) VALUES ($1, $2, $3, $4, $5)`,
		r.Unit, r.Salt, d.Tool, d.Detail, d.Answerable)
}

// SetAnswerable changes what Of says of the request, if that is the one which its unit is shown at.
func (r Request) SetAnswerable(tx *hub.Tx, isAnswerable bool) error {
	return tx.Exec(`UPDATE dialog SET answerable = $3 WHERE unit = $1 AND salt = $2`, r.Unit, r.Salt, isAnswerable)
}

func withdraw(tx *hub.Tx, id unit.ID) error { return tx.Exec(`DELETE FROM dialog WHERE unit = $1`, id) }

// CloseAll is for a unit that is no longer blocked.
func CloseAll(tx *hub.Tx, u unit.Unit) error {
	for _, r := range Pending(u) {
		r.Close(harness.NoRuling)
	}
	return withdraw(tx, u.ID)
}
