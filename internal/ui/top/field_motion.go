package top

import "unicode"

// Each motion gives a position in a field's text, and moves nothing.

// isAttached is true of what is drawn as part of the character before it.
func (f *field) isAttached(at int) bool {
	if at == 0 || at == len(f.typed) || f.typed[at-1] == '\n' {
		return false
	}
	return unicode.IsMark(f.typed[at]) || isEmojiGlue(f.typed[at])
}

func (f *field) previous(at int) int {
	at = max(at-1, 0)
	for f.isAttached(at) {
		at--
	}
	return at
}

func (f *field) next(at int) int {
	at = min(at+1, len(f.typed))
	for f.isAttached(at) {
		at++
	}
	return at
}

func (f *field) lineStart(at int) int {
	for at > 0 && f.typed[at-1] != '\n' {
		at--
	}
	return at
}

func (f *field) lineEnd(at int) int {
	for at < len(f.typed) && f.typed[at] != '\n' {
		at++
	}
	return at
}

func (f *field) wordStart() int {
	at := f.cursor
	for at > 0 && unicode.IsSpace(f.typed[at-1]) {
		at--
	}
	for at > 0 && !unicode.IsSpace(f.typed[at-1]) {
		at--
	}
	return at
}

func (f *field) wordEnd() int {
	at := f.cursor
	for at < len(f.typed) && unicode.IsSpace(f.typed[at]) {
		at++
	}
	for at < len(f.typed) && !unicode.IsSpace(f.typed[at]) {
		at++
	}
	return at
}

// above is a row up, where a line longer than columns has several rows.
func (f *field) above(columns int) int {
	start := f.lineStart(f.cursor)
	column := f.columnOf(f.cursor)
	switch {
	case column >= columns:
		return f.atColumn(start, column-columns)
	case start == 0:
		return f.cursor
	}
	lastRow := f.columnOf(start-1) / columns
	return f.atColumn(f.lineStart(start-1), lastRow*columns+column)
}

func (f *field) below(columns int) int {
	end := f.lineEnd(f.cursor)
	column := f.columnOf(f.cursor)
	switch {
	case column/columns < f.columnOf(end)/columns:
		return f.atColumn(f.lineStart(f.cursor), column+columns)
	case end == len(f.typed):
		return f.cursor
	}
	return f.atColumn(end+1, column%columns)
}

func (f *field) widthOf(from, to int) int { return width(printable(string(f.typed[from:to]))) }

// columnOf counts from the start of the line, as if it were not broken.
func (f *field) columnOf(at int) int { return f.widthOf(f.lineStart(at), at) }

// atColumn is the inverse of columnOf, in the line that begins at start.
func (f *field) atColumn(start, column int) int {
	at := start
	for end := f.lineEnd(start); at < end; at = f.next(at) {
		column -= f.widthOf(at, f.next(at))
		if column < 0 {
			break
		}
	}
	return at
}
