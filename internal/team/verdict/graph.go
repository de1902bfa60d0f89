package verdict

import (
	"errors"
	"fmt"
	"net/url"
	"regexp/syntax"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxExpansion is the most subschemas that a schema may apply to one value, counting a
// subschema again each time that a $ref leads to it.
const maxExpansion = 10_000

var (
	errBadRef    = errors.New("a $ref leads back to itself, or is not a pointer such as #/$defs/name")
	errNestedID  = errors.New("a $ref is inside a subschema that has an $id of its own")
	errExpansion = fmt.Errorf("with each $ref written out, it is over the limit of %d subschemas for one value", maxExpansion)
)

// node is a subschema, with the subschemas that it may apply grouped by what they apply to.
type node struct {
	sameValue    []*node          // $ref, allOf, if and the like
	everyItem    []*node          // of an array
	itemAt       []*node          // by index
	draft7ItemAt []*node          // by index
	everyMember  []*node          // of an object
	member       map[string]*node // by name
	otherMembers []*node          // those that member does not name
	everyName    []*node          // the names of an object's members

	literalBytes int // of enum, const and the names of properties
	patternSize  int // instructions in its compiled regular expressions

	ref       string
	expansion int  // zero until it has been counted
	counting  bool // set while countExpansion is inside this node
}

// graph holds a schema's nodes by their JSON pointers.
type graph struct {
	nodes map[string]*node
	// nestedIDs are the pointers of the subschemas whose $id changes what a $ref in them means.
	nestedIDs []string
}

// buildGraph returns the root node of a schema. It refuses a schema whose check of a single
// value would never end, or would take too long.
func buildGraph(schema *jsonschema.Schema) (*node, error) {
	g := &graph{nodes: map[string]*node{}}
	root := g.add("", schema)
	for pointer, n := range g.nodes {
		if err := g.linkRef(pointer, n); err != nil {
			return nil, err
		}
	}
	for _, n := range g.nodes {
		if err := n.countExpansion(); err != nil {
			return nil, err
		}
	}
	return root, nil
}

func (g *graph) add(pointer string, s *jsonschema.Schema) *node {
	n := &node{}
	if s == nil { // The validator refuses a null subschema later.
		return n
	}
	g.nodes[pointer] = n
	n.ref = s.Ref
	if s.DynamicRef != "" {
		n.ref = "$dynamicRef" // It is not a plain pointer, so linkRef refuses it.
	}
	if pointer != "" && s.ID != "" && !strings.HasPrefix(s.ID, "#") {
		g.nestedIDs = append(g.nestedIDs, pointer)
	}
	n.literalBytes = len(fmt.Sprint(s.Enum, s.Required, s.DependentRequired, s.DependencyStrings))
	if s.Const != nil {
		n.literalBytes += len(fmt.Sprint(*s.Const))
	}
	n.patternSize = patternSize(s.Pattern)
	for pattern := range s.PatternProperties {
		n.patternSize += patternSize(pattern)
	}

	n.sameValue = g.addEach(pointer, keywords{"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else})
	n.sameValue = append(n.sameValue, g.addList(pointer+"/allOf", s.AllOf)...)
	n.sameValue = append(n.sameValue, g.addList(pointer+"/anyOf", s.AnyOf)...)
	n.sameValue = append(n.sameValue, g.addList(pointer+"/oneOf", s.OneOf)...)
	n.sameValue = append(n.sameValue, g.addEach(pointer+"/dependentSchemas", s.DependentSchemas)...)
	n.sameValue = append(n.sameValue, g.addEach(pointer+"/dependencies", s.DependencySchemas)...)

	n.everyItem = g.addEach(pointer, keywords{
		"items": s.Items, "additionalItems": s.AdditionalItems, "contains": s.Contains, "unevaluatedItems": s.UnevaluatedItems,
	})
	n.itemAt = g.addList(pointer+"/prefixItems", s.PrefixItems)
	n.draft7ItemAt = g.addList(pointer+"/items", s.ItemsArray)

	n.everyName = g.addEach(pointer, keywords{"propertyNames": s.PropertyNames})
	n.everyMember = g.addEach(pointer+"/patternProperties", s.PatternProperties)
	n.otherMembers = g.addEach(pointer, keywords{
		"additionalProperties": s.AdditionalProperties, "unevaluatedProperties": s.UnevaluatedProperties,
	})
	n.member = map[string]*node{}
	for name, subschema := range s.Properties {
		n.literalBytes += len(name) // The validator looks each name up in every object.
		n.member[name] = g.add(pointer+"/properties/"+pointerEscaper.Replace(name), subschema)
	}

	// These apply only through a $ref.
	g.addEach(pointer+"/$defs", s.Defs)
	g.addEach(pointer+"/definitions", s.Definitions)
	g.addEach(pointer, keywords{"contentSchema": s.ContentSchema})
	return n
}

type keywords = map[string]*jsonschema.Schema

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (g *graph) addEach(pointer string, subschemas keywords) []*node {
	var nodes []*node
	for name, subschema := range subschemas {
		if subschema != nil {
			nodes = append(nodes, g.add(pointer+"/"+pointerEscaper.Replace(name), subschema))
		}
	}
	return nodes
}

func (g *graph) addList(pointer string, subschemas []*jsonschema.Schema) []*node {
	var nodes []*node
	for i, subschema := range subschemas {
		nodes = append(nodes, g.add(pointer+"/"+strconv.Itoa(i), subschema))
	}
	return nodes
}

// linkRef connects a node to the target of its $ref, if it has one.
func (g *graph) linkRef(pointer string, n *node) error {
	if n.ref == "" {
		return nil
	}
	for _, nested := range g.nestedIDs {
		if strings.HasPrefix(pointer+"/", nested+"/") {
			return errNestedID
		}
	}
	fragment, isLocal := strings.CutPrefix(n.ref, "#")
	if !isLocal {
		return errBadRef
	}
	targetPointer, err := url.PathUnescape(fragment)
	if err != nil {
		return errBadRef
	}
	target, found := g.nodes[targetPointer]
	if !found {
		return errBadRef
	}
	n.sameValue = append(n.sameValue, target)
	return nil
}

// countExpansion counts the subschemas that n applies to one value, n included.
func (n *node) countExpansion() error {
	if n.expansion > 0 {
		return nil
	}
	if n.counting {
		return errBadRef
	}
	n.counting = true
	total := 1
	for _, next := range n.sameValue {
		if err := next.countExpansion(); err != nil {
			return err
		}
		total += next.expansion
	}
	if total > maxExpansion {
		return errExpansion
	}
	n.counting = false
	n.expansion = total
	return nil
}

// patternSize counts the instructions of a regular expression. It is zero for an invalid
// one, which the validator refuses.
func patternSize(pattern string) int {
	if pattern == "" {
		return 0
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0
	}
	return len(program.Inst)
}
