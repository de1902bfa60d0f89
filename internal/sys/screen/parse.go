package screen

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// Parse reads a capture with ANSI styling, one row to a line. An escape sequence that is
// cut off by the end of its row is dropped.
func Parse(capture string) Screen {
	s := Screen{ANSI: capture}
	reader := newRowReader()
	for row := range strings.Lines(capture) {
		s.Lines = append(s.Lines, reader.read(row))
	}
	return s
}

// Restyle gives a capture's rows for another terminal to show. No sequence is copied: colours and
// emphasis are written anew, and end with each row. The text goes through clean. A blank row is empty.
func Restyle(capture string, clean func(string) string) []string {
	var rows []string
	reader := newRowReader()
	for row := range strings.Lines(capture) {
		var styled strings.Builder
		isBlank := true
		reader.eachRun(strings.TrimRight(row, "\r\n"), func(run string) {
			style := reader.style
			style.Attrs &^= uv.AttrBlink | uv.AttrRapidBlink | uv.AttrConceal
			styled.WriteString(style.Styled(clean(run)))
			isBlank = isBlank && strings.TrimSpace(run) == ""
		})
		if isBlank {
			styled.Reset()
		}
		rows = append(rows, styled.String())
	}
	return rows
}

// rowReader reads a capture's rows in order, because styles carry over from row to row.
type rowReader struct {
	parser *ansi.Parser
	style  uv.Style
	// dim is stricter than style, which takes the 2 of a colour that is cut off for dimness.
	dim bool
}

func newRowReader() *rowReader {
	p := new(ansi.Parser)
	p.SetParamsSize(parser.MaxParamsSize) // It needs no buffer for the data of links and titles.
	return &rowReader{parser: p}
}

func (r *rowReader) read(row string) Line {
	var text, solid strings.Builder
	r.eachRun(row, func(run string) {
		text.WriteString(run)
		if !r.dim {
			solid.WriteString(run)
		}
	})
	return Line{Text: normalizeSpaces(text.String()), Solid: normalizeSpaces(solid.String())}
}

// eachRun visits the texts between a row's escape sequences, each while its style is in force.
func (r *rowReader) eachRun(row string, visit func(run string)) {
	for row != "" {
		run, _, hasSequence := strings.Cut(row, "\x1b")
		if run != "" {
			visit(run)
		}
		if !hasSequence {
			return
		}
		row = r.readSequence(row[len(run):])
	}
}

// readSequence applies the escape sequence at the start of row, and returns the rest.
func (r *rowReader) readSequence(row string) string {
	// DecodeSequence ends a link or a title at the byte ST, even inside a UTF-8 character.
	masked := strings.ReplaceAll(row, string([]byte{ansi.ST}), "\x80")
	sequence, _, length, _ := ansi.DecodeSequence(masked, ansi.NormalState, r.parser)
	setsStyle := ansi.HasCsiPrefix(sequence) && r.parser.Command() == 'm'
	if setsStyle {
		r.applyStyle(r.parser.Params())
		uv.ReadStyle(r.parser.Params(), &r.style)
	}
	return row[length:]
}

// applyStyle follows the parameters of an SGR sequence, as far as they concern dimness.
func (r *rowReader) applyStyle(params ansi.Params) {
	if len(params) == 0 {
		r.dim = false
	}
	for len(params) > 0 {
		switch params[0].Param(ansi.AttrReset) {
		case ansi.AttrReset, ansi.AttrNormalIntensity:
			r.dim = false
		case ansi.AttrFaint:
			r.dim = true
		}
		params = params[min(attributeLength(params), len(params)):]
	}
}

// attributeLength counts the parameters of the first attribute. The numbers that follow a
// colour or a colon belong to that attribute, and are not styles themselves.
func attributeLength(params ansi.Params) int {
	length := 1
	for length < len(params) && params[length-1].HasMore() {
		length++
	}
	if length > 1 || len(params) == 1 {
		return length
	}
	switch params[0].Param(ansi.AttrReset) {
	case ansi.AttrExtendedForegroundColor, ansi.AttrExtendedBackgroundColor, ansi.AttrExtendedUnderlineColor:
		if params[1].Param(0) == ansi.AttrRGBColorIntroducer {
			return 5 // 38;2;RED;GREEN;BLUE
		}
		return 3 // 38;5;INDEX
	}
	return 1
}

func normalizeSpaces(row string) string {
	return strings.TrimRight(strings.ReplaceAll(row, "\u00a0", " "), " \r\n")
}
