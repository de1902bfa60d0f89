// Package verdict reads a model's answer as JSON, and holds it to a schema.
package verdict

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// maxSchema keeps a schema within what an event can carry, in bytes.
const maxSchema = 24 << 10

// Unfence removes a Markdown code fence that surrounds the whole of an answer.
func Unfence(answer string) string {
	answer = strings.TrimSpace(answer)
	opening, rest, _ := strings.Cut(answer, "\n")
	if inner, closed := strings.CutSuffix(rest, "```"); closed && strings.TrimSuffix(strings.TrimSpace(opening), "json") == "```" {
		return strings.TrimSpace(inner)
	}
	return answer
}

// Schema is a JSON Schema. The zero Schema takes any text.
type Schema struct {
	Source   string
	resolved *jsonschema.Resolved
}

// Parse reads a schema. It loads nothing that the schema refers to.
func Parse(source string) (s Schema, err error) {
	if len(source) > maxSchema {
		return s, fault.New(fault.Usage, "the verdict schema is over the limit of 24 KiB")
	}
	var schema jsonschema.Schema
	var root any
	err = cmp.Or(json.Unmarshal([]byte(source), &schema), json.Unmarshal([]byte(source), &root))
	switch {
	case err != nil:
	case strings.Contains(schema.Schema, "/draft-07/"):
		schema.Schema = "http://json-schema.org/draft-07/schema#" // however it was spelled
	case strings.Contains(schema.Schema, "/2020-12/"):
		schema.Schema = ""
	case schema.Schema != "":
		err = fmt.Errorf("it is of %s", text.Line(schema.Schema, 100))
	}
	if err == nil && loops(root) {
		err = errors.New("a $ref leads back to itself, or is not a pointer such as #/$defs/name")
	}
	if err == nil {
		s.resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		return s, fault.New(fault.Usage, "the verdict schema cannot be used: %w", err).WithHint("write it as a JSON Schema, of draft 7 or 2020-12")
	}
	s.Source = source
	return s, nil
}

// Check gives the answer as a JSON value: its own under a schema, else a string.
func (s Schema) Check(answer string) (any, error) {
	if s.resolved == nil {
		return answer, nil
	}
	var value any
	source := json.RawMessage(Unfence(answer))
	if err := json.Unmarshal(source, &value); err != nil {
		return answer, fault.New(fault.Failed, "the result breaks the schema: it is not JSON (%w)", err)
	}
	if err := s.resolved.Validate(value); err != nil {
		return answer, fault.New(fault.Failed, "the result breaks the schema: %s", text.Line(err.Error(), 400))
	}
	return source, nil
}
