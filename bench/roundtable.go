package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// seatThinks is how long every seat takes in each round.
const seatThinks = 300 * time.Millisecond

// timedSeat stands in for Codex, so that the seats share one copy as real ones do.
const timedSeat = `#!/bin/sh
[ "$1" = mcp ] && exec echo '[]'
[ "$1" = app-server ] && printf '{"id":%%s,"result":{}}\n' 0 1 2 && exec cat >/dev/null
[ "$1" = sandbox ] && exit
cites='\"citations\":[{\"path\":\"d0/f1\",\"lines\":\"1\",\"quote\":\"line of file 1\"}]'
case $(cat) in
*'The findings to vote on'*)
	said='{\"votes\":[{\"finding\":\"f1\",\"vote\":\"agree\",'$cites'},{\"finding\":\"f2\",\"vote\":\"agree\",'$cites'}]}' ;;
*)
	said='{\"position\":\"p\",\"findings\":[{\"claim\":\"c\",'$cites'}]}' ;;
esac
sleep %g
printf '{"type":"item.completed","item":{"type":"agent_message","text":"%%s"}}\n' "$said"
echo '{"type":"turn.completed"}'
`

// roundtable times what parley adds to each round. The copy ends where parley announces its calls,
// and its removal begins with the last seat's line.
func (b *bench) roundtable() {
	table("A roundtable, beyond its slowest seat", "Files", "Seats", "Round 1, ms", "Round 2, ms", "The copy and its removal, ms")
	for _, size := range []struct{ files, runs int }{{10, 9}, {50_000, 3}} {
		box := fillRepository(rig.NewBox(b), size.files)
		box.Write("~/../bin/codex", fmt.Sprintf(timedSeat, seatThinks.Seconds()))
		for _, seats := range []int{2, 10} {
			var first, second, copying []time.Duration
			for range size.runs {
				times := timeRoundtable(box, seats)
				first = append(first, times.rounds[0]-seatThinks)
				second = append(second, times.rounds[1]-seatThinks)
				copying = append(copying, times.whole-times.rounds[0]-times.rounds[1])
			}
			row("%d | %d | %.0f | %.0f | %.0f", size.files, seats, percentile(first, 50), percentile(second, 50), percentile(copying, 50))
		}
	}
}

type roundtableTimes struct {
	rounds [2]time.Duration
	whole  time.Duration
}

// timeRoundtable holds one roundtable, and times its rounds by the arrival of its lines of progress.
func timeRoundtable(box *rig.Box, seats int) roundtableTimes {
	argv := []string{"parley", "roundtable", "--diff", "Is it right?"}
	for i := range seats {
		argv = append(argv, "--with", "codex:m"+strconv.Itoa(i))
	}
	markTimed(argv...)
	progress := &timedLines{}
	cmd := box.Command(box.T.Context(), argv...)
	cmd.Stderr = progress
	whole := elapsed(func() { rig.Must(box.T, cmd.Run()) })
	if strings.Count(progress.text.String(), ": 2 votes\n") != seats {
		box.T.Fatalf("not every seat voted: %s", progress.text.String())
	}
	ends := progress.times // After the announcement, each round has a line for each seat.
	return roundtableTimes{rounds: [2]time.Duration{ends[seats].Sub(ends[0]), ends[2*seats].Sub(ends[seats])}, whole: whole}
}

// timedLines notes when each line is written to it.
type timedLines struct {
	text  strings.Builder
	times []time.Time
}

func (l *timedLines) Write(p []byte) (int, error) {
	for range strings.Count(string(p), "\n") {
		l.times = append(l.times, time.Now())
	}
	return l.text.Write(p)
}
