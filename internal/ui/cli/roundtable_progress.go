package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/text"
)

// seatBoard shows a roundtable's progress. At a terminal, its board has the seats that are awaited.
type seatBoard struct {
	display     *progress
	stopTicking func()

	// lock guards the rest, which describes the current round.
	lock    sync.Mutex
	round   int
	began   time.Time
	asked   int
	awaited []string
}

func startSeatBoard(file *os.File) *seatBoard {
	b := &seatBoard{display: newProgress(file)}
	b.stopTicking = everySecond(b.redraw)
	return b
}

// stop erases the board.
func (b *seatBoard) stop() {
	b.stopTicking()
	b.display.showBoard(func(int) []string { return nil })
}

// Planned says how many calls will be paid for.
func (b *seatBoard) Planned(seats []string, rounds int) {
	calls := text.Count(len(seats)*rounds, "call")
	if rounds > 1 {
		calls = "at most " + calls
	}
	b.display.linef("%s: %d seats (%s), %s", calls, len(seats), strings.Join(seats, ", "), text.Count(rounds, "round"))
}

// RoundBegan puts the seats on the board.
func (b *seatBoard) RoundBegan(round int, seats []string) {
	b.lock.Lock()
	b.round = round
	b.began = time.Now()
	b.asked = len(seats)
	b.awaited = slices.Clone(seats)
	b.lock.Unlock()
	b.redraw()
}

// CallEnded moves a seat from the board to a line above it.
func (b *seatBoard) CallEnded(round int, seat, outcome string) {
	b.lock.Lock()
	b.awaited = slices.DeleteFunc(b.awaited, func(name string) bool { return name == seat })
	took := time.Since(b.began)
	b.lock.Unlock()
	b.display.linef("round %d, %s, after %s: %s", round, seat, text.Age(took), outcome)
	b.redraw()
}

func (b *seatBoard) redraw() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.display.showBoard(b.rows)
}

func (b *seatBoard) rows(maxRows int) []string {
	if len(b.awaited) == 0 {
		return nil
	}
	elapsed := time.Since(b.began).Truncate(time.Second)
	rows := []string{fmt.Sprintf("-- round %d, %s: waiting for %d of %s", b.round, elapsed, len(b.awaited), text.Count(b.asked, "seat"))}
	for _, seat := range b.awaited[:min(len(b.awaited), maxRows-1)] {
		rows = append(rows, "   "+text.Line(seat, maxListWidth))
	}
	return rows
}
