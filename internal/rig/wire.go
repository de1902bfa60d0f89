package rig

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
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

// secondInput is the encoded input of the call for Also, whose command goes in this field.
func (s Step) secondInput(field string) string {
	input := maps.Clone(s.Input)
	input[field] = s.Also
	return encode(input)
}

func anthropicEvents(s Step, id string) []object {
	t := s.tokens()
	usage := object{
		"input_tokens": t.Input, "cache_read_input_tokens": t.CacheRead, "cache_creation_input_tokens": t.CacheWrite, "output_tokens": 1,
	}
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
		object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": t.completion()}},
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
	t := s.tokens()
	usage := object{
		"input_tokens": t.prompt(), "input_tokens_details": object{"cached_tokens": t.CacheRead},
		"output_tokens": t.completion(), "output_tokens_details": object{"reasoning_tokens": t.Reasoning},
		"total_tokens": t.prompt() + t.completion(),
	}
	events := []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
	}
	if s.Also != "" {
		second := object{"type": "function_call", "call_id": id + "b", "name": s.Tool, "arguments": s.secondInput("cmd")}
		events = append(events, object{"type": "response.output_item.done", "item": second})
	}
	return append(events, object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}

func chatEvents(s Step, id string) []object {
	delta := object{"role": "assistant", "content": s.Say}
	reason := "stop"
	if s.Tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": s.Tool, "arguments": encode(s.Input)}}
		calls := []object{call}
		if s.Also != "" {
			function := object{"name": s.Tool, "arguments": s.secondInput("command")}
			calls = append(calls, object{"index": 1, "id": id + "b", "type": "function", "function": function})
		}
		delta = object{"role": "assistant", "tool_calls": calls}
		reason = "tool_calls"
	}
	chunk := func(choice object) object {
		choice["index"] = 0
		return object{"id": id, "object": "chat.completion.chunk", "model": "mock", "choices": []object{choice}}
	}
	last := chunk(object{"delta": object{}, "finish_reason": reason})
	t := s.tokens()
	last["usage"] = object{
		"prompt_tokens": t.prompt(), "prompt_tokens_details": object{"cached_tokens": t.CacheRead},
		"completion_tokens": t.completion(), "completion_tokens_details": object{"reasoning_tokens": t.Reasoning},
		"total_tokens": t.prompt() + t.completion(),
	}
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
	t := s.tokens()
	usage := object{
		"promptTokenCount": t.prompt(), "cachedContentTokenCount": t.CacheRead,
		"candidatesTokenCount": t.Output, "thoughtsTokenCount": t.Reasoning, "totalTokenCount": t.prompt() + t.completion(),
	}
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": usage,
	}
}

// refuse answers with status 429, in the words and headers of the endpoint's provider.
func refuse(w http.ResponseWriter, path string, limit Limit) {
	var body object
	switch {
	case strings.HasSuffix(path, "/messages"):
		body = anthropicRefusal(w.Header(), limit)
	case strings.HasSuffix(path, "/responses") && !limit.ResetsAt.IsZero():
		body = chatGPTRefusal(w.Header(), limit)
	case strings.HasSuffix(path, "/responses"), strings.HasSuffix(path, "/completions"):
		limit.setRetryAfter(w.Header())
		body = object{"error": object{"type": "tokens", "code": "rate_limit_exceeded", "message": "Rate limit reached for mock."}}
	default:
		body = googleRefusal(limit)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprint(w, encode(body))
}

func (l Limit) secondsLeft() string { return strconv.Itoa(int(time.Until(l.ResetsAt).Seconds()) + 1) }

func (l Limit) epoch() string { return strconv.FormatInt(l.ResetsAt.Unix(), 10) }

func (l Limit) setRetryAfter(header http.Header) {
	if !l.ResetsAt.IsZero() {
		header.Set("Retry-After", l.secondsLeft())
	}
}

func anthropicRefusal(header http.Header, limit Limit) object {
	limit.setRetryAfter(header)
	if !limit.ResetsAt.IsZero() {
		header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		header.Set("Anthropic-Ratelimit-Unified-Reset", limit.epoch())
	}
	return object{"type": "error", "error": object{"type": "rate_limit_error", "message": "This request would exceed your rate limit."}}
}

func chatGPTRefusal(header http.Header, limit Limit) object {
	header.Set("X-Codex-Primary-Used-Percent", "100")
	header.Set("X-Codex-Primary-Window-Minutes", "300")
	header.Set("X-Codex-Primary-Reset-At", limit.epoch())
	return object{"error": object{
		"type": "usage_limit_reached", "message": "The usage limit has been reached", "plan_type": "plus", "resets_at": limit.ResetsAt.Unix(),
	}}
}

func googleRefusal(limit Limit) object {
	refusal := object{"code": http.StatusTooManyRequests, "status": "RESOURCE_EXHAUSTED", "message": "Resource has been exhausted."}
	if !limit.ResetsAt.IsZero() {
		refusal["message"] = "You exceeded your current quota. Please retry in " + limit.secondsLeft() + "s."
		refusal["details"] = []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": limit.secondsLeft() + "s"}}
	}
	return object{"error": refusal}
}
