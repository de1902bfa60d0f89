package harness

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

func copilotHeadless() Headless {
	return Headless{Plan: planCopilotJob, Read: readCopilotLine, Mentions: true}
}

// planCopilotJob gives Copilot CLI a home of its own, with the user's login and
// model, and without their hooks, plugins, MCP servers and trusted folders.
func planCopilotJob(job Job) (Command, error) {
	kept := object{}
	for _, name := range []string{"config.json", "settings.json"} {
		var settings object
		if err := readSettings(filepath.Join(copilotHome(), name), &settings); err != nil {
			return Command{}, err
		}
		for key, value := range settings {
			if word := strings.ToLower(key); key == "model" || strings.Contains(word, "logged") || strings.Contains(word, "token") {
				kept[key] = value
			}
		}
	}
	powers := []string{"--available-tools=view,grep,glob"}
	if job.Write {
		powers = []string{"--allow-tool=write"}
	}
	return Command{
		Argv: slices.Concat([]string{"copilot", "--output-format", "json", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"},
			powers, copilotTuning(job.Tuning)),
		Env:   []string{"COPILOT_HOME=" + job.Scratch},
		Files: []File{jsonFile("config.json", kept)},
	}, nil
}

func readCopilotLine(line []byte, a *Answer) bool {
	var e struct {
		Type     string
		ExitCode int
		Data     struct{ Content, Message json.RawMessage }
	}
	if json.Unmarshal(line, &e) != nil {
		return false
	}
	switch e.Type {
	case "assistant.message":
		_ = json.Unmarshal(e.Data.Content, &a.Text) // Other events give it other shapes.
	case "session.error":
		_ = json.Unmarshal(e.Data.Message, &a.Trouble)
	case "result":
		a.Done = e.ExitCode == 0
	}
	return strings.HasPrefix(e.Type, "assistant.") || strings.HasPrefix(e.Type, "tool.")
}
