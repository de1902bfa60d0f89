package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// effect is what a tool does to the hub.
type effect int

const (
	reads  effect = iota
	adds          // stores or marks something, and loses nothing
	spends        // uses something up for good
)

// annotations sets every hint, because a client takes a tool with none to be
// destructive and to reach the outside world.
func (e effect) annotations() *sdk.ToolAnnotations {
	return &sdk.ToolAnnotations{ReadOnlyHint: e == reads, DestructiveHint: new(e == spends), OpenWorldHint: new(false)}
}

// inputSchema describes In with one type for each argument. The inferred schema lets
// a list or a pointer be null too, and for that the Gemini API refuses a whole request.
func inputSchema[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // In is one of this package's own types.
	}
	removeNullType(schema)
	return schema
}

func removeNullType(schema *jsonschema.Schema) {
	if len(schema.Types) == 2 && slices.Contains(schema.Types, "null") {
		schema.Type = slices.DeleteFunc(schema.Types, func(name string) bool { return name == "null" })[0]
		schema.Types = nil
	}
	for _, property := range schema.Properties {
		removeNullType(property)
	}
	if schema.Items != nil {
		removeNullType(schema.Items)
	}
}

// dropNullArguments lets a client send null for an argument that it leaves out.
func dropNullArguments(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil {
			call.Params.Arguments = withoutNulls(call.Params.Arguments)
		}
		return next(ctx, method, request)
	}
}

// withoutNulls leaves malformed arguments as they are, for validation to refuse.
func withoutNulls(arguments json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &members); err != nil || members == nil {
		return arguments
	}
	maps.DeleteFunc(members, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	kept, err := json.Marshal(members)
	if err != nil {
		return arguments
	}
	return kept
}
