package main

import (
	"context"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

// toolCall is a call of an MCP tool to time. In its arguments, ID stands for the id
// that a person's command, setUp, has just given.
type toolCall struct{ tool, arguments, setUp string }

var toolCalls = []toolCall{
	{tool: "mail_inbox", arguments: `{"limit":10}`},
	{tool: "mail_read", arguments: `{"id":"m5"}`},
	{tool: "who", arguments: `{}`},
	{tool: "status", arguments: `{}`},
	{tool: "events", arguments: `{"limit":10}`},
	{tool: "mail_send", arguments: `{"to":["s1"],"body":"b"}`},
	{tool: "report", arguments: `{"body":"b"}`},
	{tool: "mail_ack", arguments: `{"ids":["ID"]}`, setUp: "mail send --to w --body b"},
	{
		tool:      "decision_use",
		arguments: `{"id":"ID","action":"a","target":"t"}`,
		setUp:     "decision issue --to w --action a --target t --words Go",
	},
}

func (c toolCall) trial(box *rig.Box, session *mcp.ClientSession) trial {
	return func() time.Duration {
		arguments := c.arguments
		if c.setUp != "" {
			id := box.Person().Parley(strings.Fields(c.setUp)...).Text("id")
			arguments = strings.Replace(arguments, "ID", id, 1)
		}
		return elapsed(func() {
			result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: c.tool, Arguments: rig.ParseJSON(arguments).Value})
			rig.Must(box.T, err)
			if result.IsError {
				box.T.Fatal(result.Content[0])
			}
		})
	}
}

func connectMCP(box *rig.Box) *mcp.ClientSession {
	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: box.Command(ctx, "parley", "mcp")}, nil)
	rig.Must(box.T, err)
	return session
}

func (b *bench) tools(engine string, small, large *rig.Box) {
	table("MCP tools on "+engine, "Tool", "At ten, ms", "At 1,000,000, ms")
	markTimed("parley", "mcp")
	smallSession := connectMCP(small)
	defer smallSession.Close()
	largeSession := connectMCP(large)
	defer largeSession.Close()
	for _, call := range toolCalls {
		ms := medians(21, call.trial(small, smallSession), call.trial(large, largeSession))
		row("`%s` | %.2f | %.2f", call.tool, ms[0], ms[1])
	}
}
