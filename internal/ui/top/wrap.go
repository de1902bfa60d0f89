package top

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// breakAnywhere cuts a printable line into rows, and keeps every character.
func breakAnywhere(line string, columns int) []string { return breakAt(line, columns, fullRow) }

// breakInWords is breakAnywhere that leaves no space beside a break, where it could not be seen.
// In a command, one space is the difference between /tmp/a/ and /tmp/a /.
func breakInWords(line string, columns int) []string { return breakAt(line, columns, rowEndingInWord) }

func breakAt(line string, columns int, rowLength func(line string, columns int) int) []string {
	var rows []string
	for {
		end := rowLength(line, columns)
		rows = append(rows, line[:end])
		line = line[end:]
		if line == "" {
			return rows
		}
	}
}

// fullRow counts the bytes of a line that fit in a row, however the terminal measures them.
func fullRow(line string, columns int) int {
	used := 0
	for offset, r := range line {
		w := 1
		if r > unicode.MaxASCII {
			w = max(width(string(r)), ansi.StringWidth(string(r)))
		}
		if used+w > columns && used > 0 {
			return offset
		}
		used += w
	}
	return len(line)
}

// rowEndingInWord leaves the spaces to the next row if no word in this one can be broken.
func rowEndingInWord(line string, columns int) int {
	full := fullRow(line, columns)
	if full == len(line) {
		return full
	}
	for end := full; end > 0; end-- {
		next, _ := utf8.DecodeRuneInString(line[end:])
		beginsCharacter := utf8.RuneStart(line[end]) && !unicode.IsMark(next)
		if beginsCharacter && line[end-1] != ' ' && next != ' ' {
			return end
		}
	}
	if trimmed := strings.TrimRight(line[:full], " "); trimmed != "" {
		return len(trimmed)
	}
	return full
}

// breakAtSpaces cuts a printable line into rows, between words where it can.
func breakAtSpaces(line string, columns int) []string {
	if len(line) <= columns {
		return []string{line}
	}
	var rows []string
	for row := range strings.SplitSeq(ansi.WrapWc(line, columns, ""), "\n") {
		rows = append(rows, breakAnywhere(strings.TrimRight(row, " "), columns)...)
	}
	return rows
}
