// The official Go client: go-client legacy|auto STEPS COMMAND...
//
// STEPS is a JSON list of {"method", "params"}. It prints the version in use, and the answers.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type step struct {
	Method string
	Params json.RawMessage
}

func send[P, R any](call func(context.Context, *P) (R, error), raw json.RawMessage) (any, error) {
	var params P
	if err := json.Unmarshal(raw, &params); err != nil {
		return nil, err
	}
	return call(context.Background(), &params)
}

func take(session *mcp.ClientSession, s step) (any, error) {
	switch s.Method {
	case "tools/list":
		return send(session.ListTools, s.Params)
	case "tools/call":
		return send(session.CallTool, s.Params)
	case "resources/list":
		return send(session.ListResources, s.Params)
	case "resources/read":
		return send(session.ReadResource, s.Params)
	case "prompts/get":
		return send(session.GetPrompt, s.Params)
	case "completion/complete":
		return send(session.Complete, s.Params)
	}
	return nil, errors.New("no such step")
}

func sample(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	content := &mcp.TextContent{Text: "ode"}
	return &mcp.CreateMessageResult{Model: "m", Role: "assistant", Content: content}, nil
}

func elicit(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "red"}}, nil
}

func connect(mode string, command []string) *mcp.ClientSession {
	options := &mcp.ClientOptions{CreateMessageHandler: sample, ElicitationHandler: elicit}
	client := mcp.NewClient(&mcp.Implementation{Name: "go-client", Version: "1"}, options)
	client.AddRoots(&mcp.Root{URI: "file:///srv"})
	var era mcp.ClientSessionOptions
	if mode == "legacy" {
		era.ProtocolVersion = "2025-11-25"
	}
	server := exec.Command(command[0], command[1:]...)
	server.Stderr = os.Stderr
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: server}, &era)
	if err != nil {
		log.Fatal(err)
	}
	return session
}

func main() {
	var steps []step
	if err := json.Unmarshal([]byte(os.Args[2]), &steps); err != nil {
		log.Fatal(err)
	}
	session := connect(os.Args[1], os.Args[3:])
	defer session.Close()

	var answers []any
	for _, s := range steps {
		answer, err := take(session, s)
		var refusal *jsonrpc.Error
		if errors.As(err, &refusal) {
			answer = refusal
		} else if err != nil {
			log.Fatal(s.Method, ": ", err)
		}
		answers = append(answers, answer)
	}
	report := map[string]any{"version": session.InitializeResult().ProtocolVersion, "answers": answers}
	if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		log.Fatal(err)
	}
}
