package harness

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

func codexHeadless() Headless {
	return Headless{Plan: planCodexJob, Read: readCodexLine, ReadRefusal: readCodexRefusal, Denials: codexReadDenials}
}

func planCodexJob(job Job) (Command, error) {
	permissions, err := codexJobPermissions(job)
	if err != nil {
		return Command{}, err
	}
	noServers, err := disableCodexServers(job)
	if err != nil {
		return Command{}, err
	}
	argv := []string{
		"codex", "exec", "--json", "--disable", "hooks", "--ephemeral", "--skip-git-repo-check",
		"-c", `approval_policy="never"`, "-c", "notify=[]",
	}
	promptFromStdin := []string{"-"}
	command := Command{Argv: slices.Concat(argv, noServers, permissions, codexTuning(job.Tuning), promptFromStdin)}
	command.Env = keepCodexToolLog(job.Environ)
	if !job.Write { // A reader's sandbox hides the programs that the user has installed elsewhere.
		command.Env = append(command.Env, "PATH="+proc.Env(job.Environ).Get("PATH")+":/usr/bin:/bin")
	}
	return command, nil
}

// codexJobPermissions gives the arguments that choose a job's sandbox.
func codexJobPermissions(job Job) ([]string, error) {
	query := newCodexQuery(codexHomeIn(job.Environ), Session{Dir: job.Dir, Env: job.Environ})
	if !job.Write {
		return query.confine(job.Context, job.Private)
	}
	sandbox, err := query.limitToWorkspace(job.Context)
	if err != nil {
		return nil, err
	}
	return append(sandbox, codexWritable(job.Writable)...), nil
}

func readCodexLine(line []byte, answer *Answer) Progress {
	var event struct {
		Type, Message string
		Item          struct{ Type, Text string }
		Error         errorMessage
		Usage         codexTokens
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	switch {
	case event.Type == "error" || event.Type == "turn.failed":
		answer.LastError = cmp.Or(event.Error.Message, event.Message)
		answer.Limit = limitIn(answer.LastError, time.Now())
		return Failing
	case event.Item.Type == "agent_message":
		answer.Text = event.Item.Text
	case event.Type == "turn.completed":
		answer.Done = true
		answer.Usage = event.Usage.usage()
	}
	answer.Limit = Limit{}
	return Advancing
}
