// Package verdict reads a model's answer as JSON, and checks it against a schema.
package verdict

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxSchemaBytes keeps a schema within what an event can carry.
const maxSchemaBytes = 24 << 10

// Unfence removes a Markdown code fence that surrounds the whole of an answer.
func Unfence(answer string) string {
	answer = strings.TrimSpace(answer)
	firstLine, rest, _ := strings.Cut(answer, "\n")
	firstLine = strings.TrimSpace(firstLine)
	isOpened := firstLine == "```" || firstLine == "```json"
	inner, isClosed := strings.CutSuffix(rest, "```")
	if isOpened && isClosed {
		return strings.TrimSpace(inner)
	}
	return answer
}

// Schema is a JSON Schema. The zero Schema accepts any text.
type Schema struct {
	Source   string
	resolved *jsonschema.Resolved
	root     *node
}

// Parse reads a schema. It loads nothing that the schema refers to.
func Parse(source string) (Schema, error) {
	if len(source) > maxSchemaBytes {
		return Schema{}, fault.New(fault.Usage, "the verdict schema is over the limit of 24 KiB")
	}
	schema, err := compile(source)
	if err != nil {
		return Schema{}, fault.New(fault.Usage, "the verdict schema cannot be used: %w", err).WithHint("%s", hintFor(err))
	}
	return schema, nil
}

func hintFor(err error) string {
	if errors.Is(err, errExpansion) {
		return "refer to each definition fewer times"
	}
	return "write it as a JSON Schema, of draft 7 or 2020-12"
}

func compile(source string) (Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(source), &schema); err != nil {
		return Schema{}, err
	}
	draft, err := canonicalDraft(schema.Schema)
	if err != nil {
		return Schema{}, err
	}
	schema.Schema = draft
	root, err := buildGraph(&schema)
	if err != nil {
		return Schema{}, err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return Schema{}, err
	}
	return Schema{Source: source, resolved: resolved, root: root}, nil
}

// canonicalDraft spells a $schema in the way that the validator knows. Its default is 2020-12.
func canonicalDraft(uri string) (string, error) {
	switch {
	case strings.Contains(uri, "/draft-07/"):
		return "http://json-schema.org/draft-07/schema#", nil
	case strings.Contains(uri, "/2020-12/"), uri == "":
		return "", nil
	default:
		return "", fmt.Errorf("its $schema, %s, is not supported", text.Line(uri, 100))
	}
}

// Check returns the answer as a JSON value. With no schema, or with an error, that value is
// the answer as a string.
func (s Schema) Check(answer string) (any, error) {
	if s.resolved == nil {
		return answer, nil
	}
	source, err := onlyValue(answer)
	if err != nil {
		return answer, fault.New(fault.Failed, "the result breaks the schema: %w", err)
	}
	var value any
	if err := json.Unmarshal(source, &value); err != nil {
		return answer, fault.New(fault.Failed, "the result breaks the schema: it is not JSON (%w)", err)
	}
	if !isAffordable(s.root, value) {
		return answer, fault.New(fault.Failed,
			"the result is too large or too deeply nested for this schema: checking it is over the limit of %d steps", maxSteps)
	}
	if err := s.resolved.Validate(value); err != nil {
		return answer, fault.New(fault.Failed, "the result breaks the schema: %s", text.Line(err.Error(), 400))
	}
	return source, nil
}
