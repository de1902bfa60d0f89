package harness

func planCursorJob(job Job) (Command, error) {
	argv := []string{"cursor-agent", "-p", "--trust", "--output-format", "stream-json"}
	return Command{Argv: append(argv, optionalFlag("--model", job.Model)...)}, nil
}
