// An MCP server on the official Go SDK, with one tool that reads a file.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type input struct {
	Path string `json:"path" jsonschema:"the file to read"`
}

type output struct {
	Words int `json:"words"`
}

func countWords(
	_ context.Context, _ *mcp.CallToolRequest, in input,
) (*mcp.CallToolResult, output, error) {
	text, err := os.ReadFile(in.Path)
	return nil, output{Words: len(strings.Fields(string(text)))}, err
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "words", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "count_words", Description: "Counts the words in a file"}
	mcp.AddTool(server, tool, countWords)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
