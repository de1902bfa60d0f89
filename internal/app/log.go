package app

import (
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
)

// logFor gives the log of the hub in use, without opening that hub.
func logFor(hubFlag string) (logfile.File, error) {
	_, location, err := Locate(hubFlag)
	if err != nil {
		return "", err
	}
	key, err := hub.KeyFor(location)
	return logfile.For(key), err
}

// Log is what the supervisor, the hooks and the wake-ups have recorded on this machine.
type Log struct {
	Lines []string `json:"log"`
	// UnitIsAbsent is set if a unit was asked for, and no line is about it.
	UnitIsAbsent bool `json:"-"`
}

// ReadLog reads the log, or the part that bears on a unit if name is not empty. It needs no
// hub, since a hub that is out of reach is one of the things that the log explains.
func ReadLog(hubFlag, name string) (Log, error) {
	file, err := logFor(hubFlag)
	if err != nil {
		return Log{}, err
	}
	lines, err := file.Lines()
	if err != nil || name == "" {
		return Log{Lines: lines}, err
	}
	lines, found := logfile.FilterByUnit(lines, name)
	return Log{Lines: lines, UnitIsAbsent: !found}, nil
}
