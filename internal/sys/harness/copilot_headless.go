package harness

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func copilotHeadless() Headless {
	return Headless{Plan: planCopilotJob, Read: readCopilotLine, Transcripts: []string{"session-state/*/events.jsonl"}, Mentions: true}
}

// planCopilotJob gives Copilot CLI a home of its own, with the user's login, provider
// and proxy, and without their hooks, plugins, MCP servers and trusted folders.
func planCopilotJob(job Job) (Command, error) {
	home := copilot().CurrentAccount().copilotHome()
	var files []File
	for _, name := range []string{"config.json", "settings.json"} {
		settings := object{}
		if err := readSettings(filepath.Join(home, name), &settings); err != nil {
			return Command{}, err
		}
		maps.DeleteFunc(settings, func(key string, _ any) bool { return !isCopilotProviderSetting(key) })
		files = append(files, jsonFile(name, settings))
	}
	permissions := []string{"--available-tools=view,grep,glob", "--disallow-temp-dir"}
	unset := []string{"COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL"}
	if job.Write {
		unset = nil
		permissions = []string{"--allow-tool=write", "--excluded-tools=mcp:*"} // A managed plugin may bring a server.
	}
	argv := []string{"copilot", "--output-format", "json", "--disable-builtin-mcps", "--no-ask-user", "--no-auto-update"}
	return Command{
		Argv:  slices.Concat(argv, permissions, copilotTuning(job.Tuning)),
		Env:   []string{"COPILOT_HOME=" + job.Scratch},
		Unset: unset,
		Files: files,
		Links: map[string]string{"providers.json": filepath.Join(home, "providers.json")},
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

// readCopilotLine never gives Streaming. Copilot CLI prints tokens as they come, but nothing
// marks where the model goes on to reason in private.
func readCopilotLine(line []byte, answer *Answer) Progress {
	var event struct {
		Type     string
		ExitCode int
		// These are strings in the events below, and have other shapes in other events.
		Data struct {
			Content, Message, Arguments, Error json.RawMessage
			ToolCallID, ToolName               string
		}
	}
	if err := json.Unmarshal(line, &event); err != nil {
		return NoProgress
	}
	switch event.Type {
	case "model.call_failure":
		answer.Limit = readCopilotEntry(line).limit
	case "assistant.message_start", "assistant.tool_call_delta", "assistant.reasoning_delta":
		answer.Limit = Limit{}
	case "assistant.message":
		answer.Limit = Limit{}
		_ = json.Unmarshal(event.Data.Content, &answer.Text)
	case "tool.execution_start":
		answer.beginCall(event.Data.ToolCallID, event.Data.ToolName, event.Data.Arguments)
	case "tool.execution_complete":
		var failure struct{ Code string }
		_ = json.Unmarshal(event.Data.Error, &failure) // A call that succeeded has none.
		answer.endCall(event.Data.ToolCallID, failure.Code == "denied")
	case "session.error":
		_ = json.Unmarshal(event.Data.Message, &answer.LastError)
		answer.Limit = readCopilotEntry(line).limit
		return Failing
	case "result":
		answer.Done = event.ExitCode == 0
	}
	return Advancing
}
