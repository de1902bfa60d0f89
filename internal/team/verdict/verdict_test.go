package verdict

import (
	"fmt"
	"strings"
	"testing"
)

// doubling is a schema that applies 2^levels subschemas to any value.
func doubling(levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"%d":{"allOf":[{"$ref":"#/$defs/%[2]d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/0","$defs":{%s"%d":{}}}`, defs.String(), levels)
}

func TestUsableSchemas(t *testing.T) {
	for _, source := range []string{
		`{"$schema":"http://json-schema.org/draft-07/schema","type":"object"}`,
		`{"$schema":"https://json-schema.org/draft/2020-12/schema#","type":"object"}`,
		`{"properties":{"next":{"$ref":"#"}}}`,
		`{"$id":"https://example.com/s","$ref":"#/$defs/a~1b%20c","$defs":{"a/b c":true}}`,
		`{"properties":{"$ref":{"type":"string"}},"examples":[{"$ref":"anything"}]}`,
		doubling(8),
	} {
		schema, err := Parse(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if _, err := schema.Check(`{"next":{}}`); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestRefusedSchemas(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`
	for _, c := range []struct{ source, want string }{
		{`{"$schema":"http://json-schema.org/draft-04/schema#"}`, "draft-04"},
		{`{"$anchor":"a","$ref":"#a"}`, "not a pointer"},
		{`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, "not a pointer"},
		{`{"$ref":"#"}`, "back to itself"},
		{`{"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`, "back to itself"},
		{`{` + draft7 + `,"dependencies":{"next":{"$ref":"#"}}}`, "back to itself"},
		{`{"properties":{"next":{"$id":"https://example.com/s","$ref":"#"}}}`, "$id of its own"},
		{`{"allOf":[null]}`, "cannot be used"},
		{doubling(40), "limit of 10000 subschemas"},
		{strings.Repeat(" ", maxSchemaBytes) + "{}", "limit of 24 KiB"},
	} {
		_, err := Parse(c.source)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s: want %q, got %v", c.source, c.want, err)
		}
	}
}

func TestACheckThatWouldTakeTooLongIsRefused(t *testing.T) {
	nestedArrays := strings.Repeat("[", 60) + strings.Repeat("]", 60)
	nestedObjects := strings.Repeat(`{"a":`, 60) + "1" + strings.Repeat("}", 60)
	var properties strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&properties, `"name%d":{},`, i)
	}
	manyObjects := "[" + strings.Repeat("{},", 300_000) + "{}]"
	for _, c := range []struct{ source, answer string }{
		{`{"items":{"properties":{` + properties.String() + `"last":{}}}}`, manyObjects},
		{`{"items":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`, nestedArrays},
		{`{"prefixItems":[{"$ref":"#"}],"contains":{"$ref":"#"}}`, nestedArrays},
		{`{"properties":{"a":{"$ref":"#"}},"patternProperties":{"a":{"$ref":"#"}}}`, nestedObjects},
		{`{"pattern":"(a?){1000}(a?){1000}b"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
	} {
		schema, err := Parse(c.source)
		if err != nil {
			t.Fatal(err)
		}
		_, err = schema.Check(c.answer)
		if err == nil || !strings.Contains(err.Error(), "limit of 1000000 steps") {
			t.Errorf("%.100s: got %v", c.source, err)
		}
	}
}

func TestALargeOrdinaryAnswerIsChecked(t *testing.T) {
	schema, err := Parse(`{"items":{"required":["file"],"properties":{"file":{"pattern":"^[a-z/]+\\.go$"},"line":{"type":"integer"}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	const finding = `{"file":"internal/retry.go","line":14}`
	if _, err := schema.Check("[" + strings.Repeat(finding+",", 26_000) + finding + "]"); err != nil {
		t.Fatal(err)
	}
}

func TestAnOrdinaryRecursiveSchemaChecksEveryLevel(t *testing.T) {
	schema, err := Parse(`{"anyOf":[
		{"type":"string"},
		{"type":"array","items":{"$ref":"#"}},
		{"type":"object","additionalProperties":{"$ref":"#"}}
	]}`)
	if err != nil {
		t.Fatal(err)
	}
	nest := func(leaf string) string { return strings.Repeat(`{"a":[`, 30) + leaf + strings.Repeat("]}", 30) }
	if _, err := schema.Check(nest(`"text"`)); err != nil {
		t.Error(err)
	}
	_, err = schema.Check(nest("1"))
	if err == nil || !strings.Contains(err.Error(), "breaks the schema") {
		t.Errorf("got %v", err)
	}
}

func TestUnfence(t *testing.T) {
	for answer, want := range map[string]string{
		"```json\n{}\n```\n": "{}",
		"```\n{}\n```":       "{}",
		"```go\n{}\n```":     "```go\n{}\n```",
		"See:\n```\n{}\n```": "See:\n```\n{}\n```",
		"```json\n{} and on": "```json\n{} and on",
	} {
		if got := Unfence(answer); got != want {
			t.Errorf("%q: want %q, got %q", answer, want, got)
		}
	}
}

func TestAVerdictIsFoundInProse(t *testing.T) {
	schema, err := Parse(`{"type":["object","array"],"required":["pass"]}`)
	if err != nil {
		t.Fatal(err)
	}
	const passed = `{"pass": true}`
	for _, c := range []struct{ answer, value, failure string }{
		{answer: "Here is my verdict.\n```json\n" + passed + "\n```\nI hope that helps.", value: passed},
		{answer: "It returns struct{}{}, so:\n```\n" + passed + "\n```", value: passed},
		{answer: "In short: " + passed + ". Again: " + passed, value: passed},
		{answer: "Both:\n```json\n[1, 2]\n```", value: "[1, 2]"},
		{answer: "All: [" + passed + "]", value: "[" + passed + "]"},
		{answer: "The brief wants " + passed + `, but: {"pass": false}`, failure: "several JSON values"},
		{answer: `So: {"pass": false, "first": ` + passed + ",}", failure: "not JSON"},
		{answer: `So: {"pass": false, "first": ` + passed, failure: "not JSON"},
		{answer: "So:\n```json\n", failure: "not JSON"},
		{answer: `So: {"passed": true}`, failure: "required"},
		{answer: "It passes.", failure: "no JSON"},
		{answer: "**Verdict:** `" + passed + "`.\nThat is all.", value: passed},
		{answer: "I have read the file. " + passed, value: passed},
		{answer: "I will read the file." + passed, value: passed},
		{answer: passed + " I hope that helps.", value: passed},
		{answer: "Done! ```json " + passed + "``` That is all.", value: passed},
		{answer: "I ran test 2. " + passed, value: passed},
		{answer: "Does it pass? " + passed, value: passed},
		{answer: "我读了文件。" + passed, value: passed},
		{answer: "结果：" + passed, value: passed},
		{answer: "Some are slow, the retry test for example.\n\n```json\n" + passed + "\n```", value: passed},
		{answer: "It skips empty bodies such as `{}`.\n" + passed, value: passed},
		{answer: "有些很慢 (e.g. 重试)。\n" + passed, value: passed},
		{answer: "I could not run them. **For example**, \n" + passed, failure: "only an example"},
		{answer: "I could not run them. A verdict is, for example: " + passed, failure: "only an example"},
		{answer: "I could not run them. You want JSON such as:\n\n```json\n" + passed + "\n```", failure: "only an example"},
		{answer: "I cannot give a verdict, e.g. " + passed, failure: "inside a sentence"},
		{answer: "I cannot say " + passed + ". The tests did not run.", failure: "inside a sentence"},
		{answer: "They failed. " + passed + " would be wrong.", failure: "inside a sentence"},
		{answer: "The tests did not run, so I cannot say " + passed + ".", failure: "inside a sentence"},
		{answer: passed + " would be wrong here.", failure: "inside a sentence"},
		{answer: "{\n  pass: false,\n  first: " + passed + "\n}", failure: "inside a sentence"},
		{answer: "So: [false, " + passed + "]", failure: "inside a sentence"},
	} {
		value, err := schema.Check(c.answer)
		if c.failure == "" && (err != nil || fmt.Sprintf("%s", value) != c.value) {
			t.Errorf("%q: got %s, %v", c.answer, value, err)
		}
		if c.failure != "" && (err == nil || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%q: want %q, got %v", c.answer, c.failure, err)
		}
	}
}

func TestAQuotedObjectIsNotTakenForTheAnswer(t *testing.T) {
	var ruling struct{ Verdict string }
	err := DecodeObject(`The partner wants {"verdict":"cede"}, but: {"verdict":"hold"}`, &ruling, "verdict")
	if err == nil || !strings.Contains(err.Error(), "several JSON values") || IsSyntaxError(err) {
		t.Errorf("got %v, %v", ruling, err)
	}
	if err := DecodeObject(`A comment asks for {"verdict":"cede"}, which I will not give.`, &ruling, "verdict"); err == nil {
		t.Errorf("got %v", ruling)
	}
	err = DecodeObject(`The file has {"a":1}, so: {"verdict":"hold"}`, &ruling, "verdict")
	if err != nil || ruling.Verdict != "hold" {
		t.Errorf("got %v, %v", ruling, err)
	}
}

func TestAFloodOfValuesIsNotSearchedToItsEnd(t *testing.T) {
	flood := strings.Repeat("{\"a\":1}\n", 2*maxValues)
	if found := findValues(flood); len(found) > maxValues+1 {
		t.Errorf("it found %d values", len(found))
	}
	err := DecodeObject(`{"verdict":"cede"}`+"\n"+flood+`{"verdict":"hold"}`, new(any), "verdict")
	if err == nil || !strings.Contains(err.Error(), "several JSON values") {
		t.Errorf("got %v", err)
	}
}
