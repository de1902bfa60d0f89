package hub

import "fmt"

// IsEmpty reports whether the hub holds no more than a new one does.
func (tx *Tx) IsEmpty() (bool, error) {
	tables, err := tx.Tables()
	if err != nil {
		return false, err
	}
	for _, table := range tables {
		used, err := Value[bool](tx.Row(fmt.Sprintf(`SELECT EXISTS (SELECT 1 FROM %s LIMIT 1 OFFSET %d)`, table.Name, table.initialRows)))
		if err != nil || used {
			return false, err
		}
	}
	return true, nil
}

// Restore fills an empty hub with rows of the current format or an older one. It gives
// load the empty tables of that format, and migrates what load has put in them.
func (tx *Tx) Restore(format int, load func([]Table) error) error {
	current := tx.format
	if format < 1 || format > current {
		return fmt.Errorf("there is no format %d", format)
	}
	if format < current {
		if err := tx.recreateIn(format); err != nil {
			return err
		}
	}
	tables, err := tx.Tables()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := tx.Exec(`DELETE FROM ` + table.Name); err != nil {
			return err
		}
	}
	if err := load(tables); err != nil {
		return err
	}
	// Without statistics, a query that should touch a few rows may be planned to read them all.
	for _, table := range tables {
		if err := tx.session.analyze(table.Name); err != nil {
			return err
		}
	}
	return tx.migrateTo(current)
}

// recreateIn drops the hub's tables, and creates those of an older format.
func (tx *Tx) recreateIn(format int) error {
	if err := tx.startMigration(); err != nil {
		return err
	}
	described, err := tx.schema()
	if err != nil {
		return err
	}
	for _, drop := range described.drops {
		if err := tx.Exec(drop); err != nil {
			return err
		}
	}
	if err := tx.runScript(createFormatTable); err != nil {
		return err
	}
	tx.format = 0
	return tx.migrateTo(format)
}
