package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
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
		return line, nil
	case <-a.ctx.Done():
		return "", context.Cause(a.ctx)
	}
}
