package setup

import (
	"bytes"
	"slices"

	"github.com/tailscale/hujson"
)

// itemSpace points to the white space and comments around an item of a list or object.
// hujson records a trailing comma as a non-nil space after the last item.
type itemSpace struct {
	before *hujson.Extra
	after  *hujson.Extra
}

func elementSpaces(list *hujson.Array) []itemSpace {
	spaces := make([]itemSpace, len(list.Elements))
	for i := range list.Elements {
		element := &list.Elements[i]
		spaces[i] = itemSpace{before: &element.BeforeExtra, after: &element.AfterExtra}
	}
	return spaces
}

func memberSpaces(object *hujson.Object) []itemSpace {
	spaces := make([]itemSpace, len(object.Members))
	for i := range object.Members {
		member := &object.Members[i]
		spaces[i] = itemSpace{before: &member.Name.BeforeExtra, after: &member.Value.AfterExtra}
	}
	return spaces
}

// newSpace is the white space to put around a new item.
type newSpace struct {
	before hujson.Extra
	after  hujson.Extra
}

// spaceForNewItem lays out a new last item like the present one. A first item goes one
// level deeper than the closing bracket, whose preceding space is closing.
func spaceForNewItem(items []itemSpace, closing hujson.Extra) newSpace {
	if len(items) == 0 {
		indent := lastLineBreak(closing)
		if indent == nil {
			return newSpace{}
		}
		return newSpace{before: append(indent, "  "...)}
	}
	last := items[len(items)-1]
	space := newSpace{before: lastLineBreak(*last.before)}
	if hasTrailingComma := *last.after != nil; hasTrailingComma {
		space.after = hujson.Extra{}
	}
	return space
}

// lastLineBreak copies the last line break in a space, with the indentation after it.
// It returns nil if there is no line break.
func lastLineBreak(space hujson.Extra) hujson.Extra {
	i := bytes.LastIndexByte(space, '\n')
	if i < 0 {
		return nil
	}
	newline := "\n"
	if bytes.HasSuffix(space[:i], []byte("\r")) {
		newline = "\r\n"
	}
	line := space[i+1:]
	indentWidth := len(line) - len(bytes.TrimLeft(line, " \t"))
	return hujson.Extra(newline + string(line[:indentWidth]))
}

// closeGap prepares for the deletion of item i. It keeps a comment that comes before the
// item, and keeps a trailing comma or the lack of one.
func closeGap(items []itemSpace, i int, closing *hujson.Extra) {
	deleted := items[i]
	isLast := i == len(items)-1
	if isLast && i > 0 {
		newLast := items[i-1]
		if hasTrailingComma := *deleted.after != nil; hasTrailingComma {
			*newLast.after = append(hujson.Extra{}, *newLast.after...)
		} else {
			*closing = slices.Concat(*newLast.after, *closing)
			*newLast.after = nil
		}
	}

	following := closing
	if !isLast {
		following = items[i+1].before
	}
	if hasComment := len(bytes.TrimSpace(*deleted.before)) > 0; hasComment {
		*following = slices.Concat(*deleted.before, *following)
	}
}
