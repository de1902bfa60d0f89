package harness

func cursorHeadless() Headless {
	return Headless{Plan: planCursorJob, Read: readClaudeLine, Unconfined: "parley has no tested way to confine its reading to a copy"}
}

func planCursorJob(job Job) (Command, error) {
	argv := []string{"cursor-agent", "-p", "--trust", "--output-format", "stream-json"}
	return Command{Argv: append(argv, optionalFlag("--model", job.Model)...)}, nil
}
