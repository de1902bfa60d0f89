package harness

import (
	"cmp"
	"encoding/json"
	"slices"
)

func codexHeadless() Headless {
	return Headless{Plan: planCodexJob, Read: readCodexLine}
}

func planCodexJob(job Job) (Command, error) {
	powers, err := codexJobPowers(job)
	if err != nil {
		return Command{}, err
	}
	noServers, err := disableCodexServers(job)
	if err != nil {
		return Command{}, err
	}
	return Command{Argv: slices.Concat([]string{
		"codex", "exec", "--json", "--disable", "hooks", "--ephemeral", "--skip-git-repo-check",
		"-c", `approval_policy="never"`, "-c", "notify=[]",
	}, noServers, powers, codexTuning(job.Tuning), []string{"-"})}, nil
}

// codexJobPowers gives the arguments that choose a job's sandbox.
func codexJobPowers(job Job) ([]string, error) {
	query := newCodexQuery(codexHomeIn(job.Environ), Session{Dir: job.Dir, Env: job.Environ})
	sandbox, err := query.limitTo(job.Context, codexLimit{write: job.Write})
	if err != nil {
		return nil, err
	}
	if job.Write {
		return append(sandbox, codexWritable(job.Writable)...), nil
	}
	return append(sandbox, "--ignore-rules"), nil // An allow rule would override the sandbox.
}

func readCodexLine(line []byte, a *Answer) Progress {
	var e struct {
		Type, Message string
		Item          struct{ Type, Text string }
		Error         problem
		Usage         Usage
	}
	switch {
	case json.Unmarshal(line, &e) != nil:
		return NoProgress
	case e.Type == "error", e.Type == "turn.failed":
		a.Trouble = cmp.Or(e.Error.Message, e.Message)
		return Failing
	case e.Item.Type == "agent_message":
		a.Text = e.Item.Text
	case e.Type == "turn.completed":
		a.Done, a.Usage = true, e.Usage
	}
	return Advancing
}
