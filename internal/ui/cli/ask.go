package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
)

// ask puts a question to the person at the terminal. A terminal gives a line at a time, so no
// input is lost between one question and the next.
func (a *program) ask(question string) (string, error) {
	fmt.Fprint(os.Stderr, question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is an empty answer.
		answered <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answered:
		caller.NoteInput()
		return line, nil
	case <-a.ctx.Done():
		return "", context.Cause(a.ctx)
	}
}

// askAfresh is ask for a question that nothing typed beforehand may answer.
func (a *program) askAfresh(question string) (string, error) {
	if err := proc.DiscardTypeAhead(os.Stdin); err != nil {
		return "", err
	}
	return a.ask(question)
}
