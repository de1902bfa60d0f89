package verdict

import "testing"

func TestASchemaIsRefusedOrCanBeUsed(t *testing.T) {
	for source, usable := range map[string]bool{
		`{"$schema":"http://json-schema.org/draft-07/schema","type":"object"}`:                        true,
		`{"$schema":"https://json-schema.org/draft/2020-12/schema#","type":"object"}`:                 true,
		`{"properties":{"next":{"$ref":"#"}}}`:                                                        true,
		`{"allOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/a"}],"$defs":{"a":{}}}`:                      true,
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`:                                       false,
		`{"$anchor":"a","$ref":"#a"}`:                                                                 false,
		`{"$ref":"#"}`:                                                                                false,
		`{"properties":{"next":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`: false,
	} {
		s, err := Parse(source)
		if (err == nil) != usable {
			t.Fatalf("%s: %v", source, err)
		}
		if _, err := s.Check(`{"next":{}}`); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}
