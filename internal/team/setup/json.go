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
)

// jsonDocument edits JSON, with or without comments, and keeps every byte that is
// not its own. Removing what it added gives back the bytes that it began with.
type jsonDocument struct {
	root hujson.Value
	bom  []byte
}

func parseJSON(data []byte) (document, error) {
	rest := bytes.TrimPrefix(data, []byte("\ufeff"))
	d := &jsonDocument{bom: data[:len(data)-len(rest)]}
	if len(bytes.TrimSpace(rest)) == 0 {
		rest = []byte("{\n}\n")
	}
	var err error
	d.root, err = hujson.Parse(rest)
	return d, err
}

func (d *jsonDocument) bytes() []byte { return slices.Concat(d.bom, d.root.Pack()) }

// find follows a path of member names. Of two with one name, the last counts.
func (d *jsonDocument) find(at []string) *hujson.Value {
	v := &d.root
	for _, name := range at {
		object, ok := v.Value.(*hujson.Object)
		if !ok || member(object, name) < 0 {
			return nil
		}
		v = &object.Members[member(object, name)].Value
	}
	return v
}

func member(object *hujson.Object, name string) int {
	for i, m := range slices.Backward(object.Members) {
		if m.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

func (d *jsonDocument) exists(at []string) bool { return d.find(at) != nil }

// slot is where the entry stands, or nil.
func (d *jsonDocument) slot(e harness.Entry) *hujson.Value {
	v := d.find(e.At)
	if v == nil || e.Member && equal(*v, e.Value) {
		return v
	}
	if list, ok := v.Value.(*hujson.Array); ok && !e.Member {
		for i := range slices.Backward(list.Elements) {
			if equal(list.Elements[i], e.Value) {
				return &list.Elements[i]
			}
		}
	}
	return nil
}

func (d *jsonDocument) has(e harness.Entry) bool { return d.slot(e) != nil }

func (d *jsonDocument) isFollowed(e harness.Entry) bool {
	list, ok := d.find(e.At).Value.(*hujson.Array)
	return ok && !e.Member && d.slot(e) != &list.Elements[len(list.Elements)-1]
}

func equal(v hujson.Value, want any) bool {
	var have any
	v = v.Clone()
	v.Standardize()
	return json.Unmarshal(v.Pack(), &have) == nil && reflect.DeepEqual(have, plain(want))
}

func literal(value any) hujson.ValueTrimmed {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A plan holds only plain values.
	v, _ := hujson.Parse(b.Bytes())
	return v.Value
}

func (d *jsonDocument) replace(old, with harness.Entry) error {
	d.slot(old).Value = literal(with.Value)
	return nil
}

func (d *jsonDocument) add(e harness.Entry) error {
	for depth := 1; depth <= len(e.At); depth++ {
		object, ok := d.find(e.At[:depth-1]).Value.(*hujson.Object)
		if !ok {
			return fmt.Errorf("%s is not an object", dotted(e.At[:depth-1]))
		}
		if d.exists(e.At[:depth]) {
			continue
		}
		var before, after *hujson.Extra
		if n := len(object.Members); n > 0 {
			before, after = &object.Members[n-1].Name.BeforeExtra, &object.Members[n-1].Value.AfterExtra
		}
		indent, comma := layout(before, after, object.AfterExtra)
		var value hujson.ValueTrimmed = &hujson.Object{AfterExtra: indent}
		if depth == len(e.At) {
			if value = (&hujson.Array{AfterExtra: indent}); e.Member {
				value = literal(e.Value)
			}
		}
		object.Members = append(object.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: indent, Value: hujson.String(e.At[depth-1])},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value, AfterExtra: comma},
		})
	}
	if e.Member {
		return nil
	}
	list, ok := d.find(e.At).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not a list", dotted(e.At))
	}
	var before, after *hujson.Extra
	if n := len(list.Elements); n > 0 {
		before, after = &list.Elements[n-1].BeforeExtra, &list.Elements[n-1].AfterExtra
	}
	indent, comma := layout(before, after, list.AfterExtra)
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: indent, Value: literal(e.Value), AfterExtra: comma})
	return nil
}

// layout gives the space around a new last item, from that around the present
// one, if any, and that before the closing bracket. hujson marks a trailing comma
// by space after the last item that is not nil.
func layout(before, after *hujson.Extra, closing hujson.Extra) (indent, comma hujson.Extra) {
	model, deeper := closing, "  "
	if before != nil {
		if model, deeper = *before, ""; *after != nil {
			comma = hujson.Extra{}
		}
	}
	start := bytes.LastIndexByte(model, '\n')
	if start < 0 {
		return nil, comma
	}
	line := model[start+1:]
	newline := "\n"
	if bytes.HasSuffix(model[:start], []byte("\r")) {
		newline = "\r\n"
	}
	return hujson.Extra(newline + string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]) + deeper), comma
}

func (d *jsonDocument) remove(e harness.Entry) error {
	if e.Member {
		d.removeMember(e.At)
		return nil
	}
	list, slot := d.find(e.At).Value.(*hujson.Array), d.slot(e)
	for i := range list.Elements {
		if &list.Elements[i] == slot {
			list.Elements = cut(list.Elements, i, &list.AfterExtra, func(v *hujson.Value) (before, after *hujson.Extra) { return &v.BeforeExtra, &v.AfterExtra })
			break
		}
	}
	return nil
}

func (d *jsonDocument) removeMember(at []string) {
	object := d.find(at[:len(at)-1]).Value.(*hujson.Object)
	object.Members = cut(object.Members, member(object, at[len(at)-1]), &object.AfterExtra,
		func(m *hujson.ObjectMember) (before, after *hujson.Extra) {
			return &m.Name.BeforeExtra, &m.Value.AfterExtra
		})
}

// cut removes an item, and keeps any comment that a person has put before it.
func cut[T any](items []T, i int, closing *hujson.Extra, around func(*T) (before, after *hujson.Extra)) []T {
	before, after := around(&items[i])
	next := closing
	if i+1 < len(items) {
		next, _ = around(&items[i+1])
	} else if i > 0 { // A trailing comma stays, and so does the lack of one.
		if _, last := around(&items[i-1]); *after == nil {
			*closing, *last = slices.Concat(*last, *closing), nil
		} else {
			*last = append(hujson.Extra{}, *last...)
		}
	}
	if len(bytes.TrimSpace(*before)) > 0 {
		*next = slices.Concat(*before, *next)
	}
	return slices.Delete(items, i, i+1)
}

func (d *jsonDocument) removeIfEmpty(at []string) bool {
	v := d.find(at)
	if v == nil {
		return true
	}
	empty := strings.Trim(string(hujson.Value{Value: v.Value}.Pack()), "{}[] \t\r\n") == ""
	if empty && len(at) > 0 {
		d.removeMember(at)
	}
	return empty
}
