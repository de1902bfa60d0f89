package verdict

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// loops reports whether a schema can come back to a $ref without having gone further
// into the value. Checking a value against it would never end. A reference that is not a
// plain pointer counts as one that does.
func loops(root any) bool {
	open := map[string]bool{} // a $ref that is being followed; false once it has been
	var returns func(schema any) bool
	returns = func(schema any) bool {
		keywords, _ := schema.(map[string]any)
		if ref, ok := keywords["$ref"].(string); ok {
			following, seen := open[ref]
			if open[ref] = true; following || lookUp(root, ref) == nil || !seen && returns(lookUp(root, ref)) {
				return true
			}
			open[ref] = false
		}
		if keywords["$dynamicRef"] != nil {
			return true
		}
		same := []any{keywords["not"], keywords["if"], keywords["then"], keywords["else"]}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf", "dependentSchemas"} {
			same = append(same, children(keywords[keyword])...)
		}
		return slices.ContainsFunc(same, func(inner any) bool { return inner != nil && returns(inner) })
	}
	var anywhere func(node any) bool
	anywhere = func(node any) bool { return returns(node) || slices.ContainsFunc(children(node), anywhere) }
	return anywhere(root)
}

func children(node any) []any {
	members, _ := node.(map[string]any)
	items, _ := node.([]any)
	return slices.AppendSeq(slices.Clip(items), maps.Values(members))
}

// lookUp follows a reference such as #/$defs/name, and gives nil for any other.
func lookUp(node any, ref string) any {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		members, _ := node.(map[string]any)
		items, _ := node.([]any)
		node = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			node = items[i]
		}
	}
	return node
}
