package setup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// jsonDocument edits JSON, with or without comments, and keeps every byte that is not
// parley's. Removing what was added restores the original bytes.
type jsonDocument struct {
	root hujson.Value
	bom  []byte
}

func parseJSON(content []byte) (document, error) {
	source := bytes.TrimPrefix(content, []byte(text.ByteOrderMark))
	bom := content[:len(content)-len(source)]
	if len(bytes.TrimSpace(source)) == 0 {
		source = []byte("{\n}\n")
	}
	root, err := hujson.Parse(source)
	if err != nil {
		return nil, err
	}
	return &jsonDocument{root: root, bom: bom}, nil
}

func (d *jsonDocument) bytes() []byte { return slices.Concat(d.bom, d.root.Pack()) }

// find returns the value at a path, or nil.
func (d *jsonDocument) find(at []string) *hujson.Value {
	value := &d.root
	for _, key := range at {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject {
			return nil
		}
		i := memberIndex(object, key)
		if i < 0 {
			return nil
		}
		value = &object.Members[i].Value
	}
	return value
}

// memberIndex returns the index of the last member with a key, as JSON readers do, or -1.
func memberIndex(object *hujson.Object, key string) int {
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == key {
			return i
		}
	}
	return -1
}

// elementIndex returns the index of the last element that equals a value, or -1.
func elementIndex(list *hujson.Array, value any) int {
	for i, element := range slices.Backward(list.Elements) {
		if equalsJSON(element, value) {
			return i
		}
	}
	return -1
}

func (d *jsonDocument) exists(at []string) bool { return d.find(at) != nil }

// findEntry returns an entry's value in the document, or nil.
func (d *jsonDocument) findEntry(entry harness.Entry) *hujson.Value {
	value := d.find(entry.At)
	if value == nil {
		return nil
	}
	if entry.Member {
		if equalsJSON(*value, entry.Value) {
			return value
		}
		return nil
	}
	list, isList := value.Value.(*hujson.Array)
	if !isList {
		return nil
	}
	i := elementIndex(list, entry.Value)
	if i < 0 {
		return nil
	}
	return &list.Elements[i]
}

func (d *jsonDocument) has(entry harness.Entry) bool { return d.findEntry(entry) != nil }

func (d *jsonDocument) isFollowed(entry harness.Entry) bool {
	if entry.Member {
		return false
	}
	list := d.find(entry.At).Value.(*hujson.Array)
	return elementIndex(list, entry.Value) < len(list.Elements)-1
}

func equalsJSON(value hujson.Value, want any) bool {
	if rule, isString := want.(string); isString { // A list of rules is long, and each is compared with all the others.
		literal, isLiteral := value.Value.(hujson.Literal)
		return isLiteral && literal.Kind() == '"' && literal.String() == rule
	}
	standard := value.Clone()
	standard.Standardize()
	var decoded any
	if err := json.Unmarshal(standard.Pack(), &decoded); err != nil {
		return false
	}
	return reflect.DeepEqual(decoded, asDecoded(want))
}

// compactJSON encodes a value on one line. A plan holds only values that encode.
func compactJSON(value any) hujson.ValueTrimmed {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	parsed, _ := hujson.Parse(encoded.Bytes())
	return parsed.Value
}

func (d *jsonDocument) replace(old, replacement harness.Entry) error {
	d.findEntry(old).Value = compactJSON(replacement.Value)
	return nil
}

func (d *jsonDocument) add(entry harness.Entry) error {
	if err := d.createPath(entry); err != nil {
		return err
	}
	if entry.Member {
		return nil
	}
	list, isList := d.find(entry.At).Value.(*hujson.Array)
	if !isList {
		return fmt.Errorf("%s is not a list", dotted(entry.At))
	}
	space := spaceForNewItem(elementSpaces(list), list.AfterExtra)
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: space.before, Value: compactJSON(entry.Value), AfterExtra: space.after})
	return nil
}

// createPath adds the missing keys of an entry's path. The last key gets a member's value,
// or else an empty list.
func (d *jsonDocument) createPath(entry harness.Entry) error {
	for depth, key := range entry.At {
		object, isObject := d.find(entry.At[:depth]).Value.(*hujson.Object)
		if !isObject {
			return fmt.Errorf("%s is not an object", dotted(entry.At[:depth]))
		}
		if memberIndex(object, key) >= 0 {
			continue
		}
		space := spaceForNewItem(memberSpaces(object), object.AfterExtra)
		var value hujson.ValueTrimmed
		switch {
		case depth < len(entry.At)-1:
			value = &hujson.Object{AfterExtra: space.before}
		case entry.Member:
			value = compactJSON(entry.Value)
		default:
			value = &hujson.Array{AfterExtra: space.before}
		}
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: space.before, Value: hujson.String(key)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value, AfterExtra: space.after},
		})
	}
	return nil
}

func (d *jsonDocument) remove(entry harness.Entry) error {
	if entry.Member {
		d.removeMember(entry.At)
		return nil
	}
	list := d.find(entry.At).Value.(*hujson.Array)
	i := elementIndex(list, entry.Value)
	closeGap(elementSpaces(list), i, &list.AfterExtra)
	list.Elements = slices.Delete(list.Elements, i, i+1)
	return nil
}

func (d *jsonDocument) removeMember(at []string) {
	parent, key := splitPath(at)
	object := d.find(parent).Value.(*hujson.Object)
	i := memberIndex(object, key)
	closeGap(memberSpaces(object), i, &object.AfterExtra)
	object.Members = slices.Delete(object.Members, i, i+1)
}

func (d *jsonDocument) removeIfEmpty(at []string) bool {
	value := d.find(at)
	if value == nil {
		return true
	}
	source := string(hujson.Value{Value: value.Value}.Pack())
	isEmpty := strings.Trim(source, "{}[] \t\r\n") == "" // A comment counts as content.
	if isEmpty && len(at) > 0 {
		d.removeMember(at)
	}
	return isEmpty
}
