package e2e

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

func connectMCP(t *testing.T, b *rig.Box) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: b.Command(t.Context(), "parley", "mcp")}, nil)
	rig.Must(t, err)
	t.Cleanup(func() { session.Close() })
	return session
}

func TestMCPToolsHavePlainTypesAndEveryHint(t *testing.T) {
	listed, err := connectMCP(t, rig.NewBox(t)).ListTools(t.Context(), nil)
	rig.Must(t, err)
	lists := 0
	for _, tool := range listed.Tools {
		properties, _ := tool.InputSchema.(object)["properties"].(object)
		for name, property := range properties {
			kind, isPlain := property.(object)["type"].(string)
			if !isPlain {
				t.Errorf("%s.%s has no single type: %v", tool.Name, name, property)
			}
			if kind == "array" {
				lists++
			}
		}
		hints := tool.Annotations
		if hints.DestructiveHint == nil || hints.OpenWorldHint == nil {
			t.Fatalf("%s lacks a hint", tool.Name)
		}
		if *hints.OpenWorldHint || *hints.DestructiveHint != (tool.Name == "decision_use") {
			t.Errorf("%s: open world %v, destructive %v", tool.Name, *hints.OpenWorldHint, *hints.DestructiveHint)
		}
	}
	if lists == 0 {
		t.Error("no tool takes a list")
	}
}

func TestMCPTakesNullForAnArgumentThatIsLeftOut(t *testing.T) {
	b := rig.NewBox(t)
	b.Parley("unit", "register", "--standing", "--handle", "me")
	session := connectMCP(t, b)
	call := func(name string, arguments object) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		rig.Must(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	rig.Contains(t, call("report", object{"body": "Done.", "ask": nil, "subject": nil}), `"id":"m1"`)
	rig.Contains(t, call("report", object{"body": nil}), "required", "body")
}
