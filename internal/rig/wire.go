package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type object = map[string]any

func encode(v any) string {
	encoded, _ := json.Marshal(v) // Only plain values are sent.
	return string(encoded)
}

// answer writes a step in the wire format of the endpoint.
func answer(w http.ResponseWriter, path string, s Step, id string) {
	if strings.HasSuffix(path, ":generateContent") {
		fmt.Fprint(w, encode(googleAnswer(Step{Say: `{"next_speaker":"user","reasoning":"done"}`})))
		return
	}
	var events []object
	switch {
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents(s.calling("Bash", object{"command": s.Run}), id)
	case strings.HasSuffix(path, "/responses"):
		input := object{"cmd": s.Run, "yield_time_ms": 30000}
		if s.Escalate {
			input["sandbox_permissions"] = "require_escalated"
			input["justification"] = "a test"
		}
		events = responsesEvents(s.calling("exec_command", input), id)
	case strings.HasSuffix(path, "/completions"):
		events = chatEvents(s.calling("bash", object{"command": s.Run, "description": "a test"}), id)
	default:
		events = []object{googleAnswer(s.calling("run_shell_command", object{"command": s.Run}))}
	}
	writeEvents(w, events)
	if strings.HasSuffix(path, "/completions") {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

func writeEvents(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if event["type"] != nil {
			fmt.Fprintf(w, "event: %s\n", event["type"])
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// streamReasoning sends the first events of an answer that begins with reasoning.
func streamReasoning(w http.ResponseWriter, path, text string) {
	var events []object
	switch {
	case strings.HasSuffix(path, "/messages"):
		events = []object{
			anthropicEvents(Step{}, "reasoning")[0],
			{"type": "content_block_start", "index": 0, "content_block": object{"type": "thinking", "thinking": "", "signature": ""}},
			{"type": "content_block_delta", "index": 0, "delta": object{"type": "thinking_delta", "thinking": text}},
		}
	case strings.HasSuffix(path, "/responses"):
		events = []object{
			responsesEvents(Step{}, "reasoning")[0],
			{"type": "response.output_item.added", "item": object{"type": "reasoning", "id": "rs_1", "summary": []any{}}},
			{"type": "response.reasoning_summary_text.delta", "item_id": "rs_1", "summary_index": 0, "delta": text},
		}
	case strings.HasSuffix(path, "/completions"):
		choice := object{"index": 0, "delta": object{"role": "assistant", "reasoning_content": text}}
		events = []object{{"id": "reasoning", "object": "chat.completion.chunk", "model": "mock", "choices": []object{choice}}}
	default:
		content := object{"role": "model", "parts": []object{{"thought": true, "text": text}}}
		events = []object{{"candidates": []object{{"content": content}}}}
	}
	writeEvents(w, events)
	_ = http.NewResponseController(w).Flush() // The harness may have gone.
}

// streamBeginning sends the start of an answer, and does not end it.
func streamBeginning(w http.ResponseWriter, path, text string) {
	var events []object
	switch {
	case strings.HasSuffix(path, "/messages"):
		events = []object{
			anthropicEvents(Step{}, "beginning")[0],
			{"type": "content_block_start", "index": 0, "content_block": object{"type": "text", "text": ""}},
			{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": text}},
		}
	case strings.HasSuffix(path, "/responses"):
		events = []object{
			responsesEvents(Step{}, "beginning")[0],
			{"type": "response.output_item.added", "item": object{"type": "message", "id": "msg_1", "role": "assistant", "content": []any{}}},
			{"type": "response.output_text.delta", "item_id": "msg_1", "delta": text},
		}
	case strings.HasSuffix(path, "/completions"):
		choice := object{"index": 0, "delta": object{"role": "assistant", "content": text}}
		events = []object{{"id": "beginning", "object": "chat.completion.chunk", "model": "mock", "choices": []object{choice}}}
	default:
		events = []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{{"text": text}}}}}}}
	}
	writeEvents(w, events)
	_ = http.NewResponseController(w).Flush() // The harness may have gone.
}

// calling turns a shell command into a call of the harness's tool for it.
func (s Step) calling(shell string, input object) Step {
	if s.Run != "" {
		s.Tool = shell
		s.Input = input
	}
	if s.Input == nil {
		s.Input = object{}
	}
	return s
}

func anthropicEvents(s Step, id string) []object {
	usage := object{"input_tokens": 10, "output_tokens": 2}
	message := object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage}
	events := []object{{"type": "message_start", "message": message}}
	reason := "end_turn"
	if s.Tool == "" {
		events = append(events, anthropicBlock(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": s.Say})...)
	} else {
		events = append(events, anthropicToolUse(0, id, s.Tool, s.Input)...)
		reason = "tool_use"
	}
	if s.Also != "" {
		events = append(events, anthropicToolUse(1, id+"b", s.Tool, object{"command": s.Also})...)
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		object{"type": "message_stop"},
	)
}

func anthropicToolUse(index int, id, tool string, input object) []object {
	block := object{"type": "tool_use", "id": id, "name": tool, "input": object{}}
	delta := object{"type": "input_json_delta", "partial_json": encode(input)}
	return anthropicBlock(index, block, delta)
}

func anthropicBlock(index int, block, delta object) []object {
	return []object{
		{"type": "content_block_start", "index": index, "content_block": block},
		{"type": "content_block_delta", "index": index, "delta": delta},
		{"type": "content_block_stop", "index": index},
	}
}

func responsesEvents(s Step, id string) []object {
	content := []object{{"type": "output_text", "text": s.Say}}
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": content}
	if s.Tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": s.Tool, "arguments": encode(s.Input)}
		if namespace, name, ok := strings.Cut(s.Tool, "/"); ok {
			item["namespace"] = namespace
			item["name"] = name
		}
	}
	usage := object{"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id, "usage": usage}},
	}
}

func chatEvents(s Step, id string) []object {
	delta := object{"role": "assistant", "content": s.Say}
	reason := "stop"
	if s.Tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": s.Tool, "arguments": encode(s.Input)}}
		delta = object{"role": "assistant", "tool_calls": []object{call}}
		reason = "tool_calls"
	}
	chunk := func(choice object) object {
		choice["index"] = 0
		return object{"id": id, "object": "chat.completion.chunk", "model": "mock", "choices": []object{choice}}
	}
	last := chunk(object{"delta": object{}, "finish_reason": reason})
	last["usage"] = object{"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
	return []object{chunk(object{"delta": delta}), last}
}

func googleAnswer(s Step) object {
	part := object{"text": s.Say}
	if s.Tool != "" {
		part = object{"functionCall": object{"name": s.Tool, "args": s.Input}}
	}
	parts := []object{part}
	if s.Tool != "" && s.Say != "" {
		parts = []object{{"text": s.Say}, part}
	}
	if s.Also != "" {
		parts = append(parts, object{"functionCall": object{"name": s.Tool, "args": object{"command": s.Also}}})
	}
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 10, "candidatesTokenCount": 2, "totalTokenCount": 12},
	}
}
