package harness

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func copilotHeadless() Headless {
	return Headless{Plan: planCopilotJob, Read: readCopilotLine, Mentions: true}
}

// planCopilotJob gives Copilot CLI a home of its own, with the user's login, provider
// and proxy, and without their hooks, plugins, MCP servers and trusted folders.
func planCopilotJob(job Job) (Command, error) {
	var files []File
	for _, name := range []string{"config.json", "settings.json"} {
		settings := object{}
		if err := readSettings(filepath.Join(copilot().CurrentAccount().copilotHome(), name), &settings); err != nil {
			return Command{}, err
		}
		maps.DeleteFunc(settings, func(key string, _ any) bool { return !isCopilotProviderSetting(key) })
		files = append(files, jsonFile(name, settings))
	}
	powers := []string{"--available-tools=view,grep,glob"}
	if job.Write {
		powers = []string{"--allow-tool=write", "--excluded-tools=mcp:*"} // A managed plugin may bring a server.
	}
	return Command{
		Argv: slices.Concat([]string{"copilot", "--output-format", "json", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"},
			powers, copilotTuning(job.Tuning)),
		Env:   []string{"COPILOT_HOME=" + job.Scratch},
		Files: files,
		Links: map[string]string{"providers.json": filepath.Join(copilot().CurrentAccount().copilotHome(), "providers.json")},
	}, nil
}

// isCopilotProviderSetting reports whether a setting chooses the model, or is needed
// to reach it.
func isCopilotProviderSetting(key string) bool {
	switch key {
	case "model", "modelProviderId", "copilotUrl", "proxyUrl", "proxyKerberosServicePrincipal", "stream":
		return true
	}
	word := strings.ToLower(key)
	return strings.Contains(word, "logged") || strings.Contains(word, "token")
}

func readCopilotLine(line []byte, a *Answer) Progress {
	var e struct {
		Type     string
		ExitCode int
		Data     struct{ Content, Message json.RawMessage }
	}
	if json.Unmarshal(line, &e) != nil {
		return NoProgress
	}
	switch e.Type {
	case "assistant.message":
		_ = json.Unmarshal(e.Data.Content, &a.Text) // Other events give it other shapes.
	case "session.error":
		_ = json.Unmarshal(e.Data.Message, &a.Trouble)
		return Failing
	case "result":
		a.Done = e.ExitCode == 0
	}
	// It prints tokens as they come, but nothing marks where the model goes on
	// to reason in private.
	return Advancing
}
