package plan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	mdtext "github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// scanner marks the headings and the literal text among a file's lines.
type scanner struct {
	source []byte
	lines  []line
	starts []int // the offset of each line
}

func (b *builder) scan(content string) ([]line, error) {
	content = strings.TrimSuffix(content, "\n") + "\n"
	count := strings.Count(content, "\n")
	if count > maxLines {
		return nil, fault.New(fault.Usage, "%s is over the limit of %d lines", b.path, maxLines).WithHint(splitHint)
	}
	s := scanner{lines: make([]line, 0, count), starts: make([]int, 0, count)}
	frontMatterSize := len(frontMatter().FindString(content))
	offset := 0
	for raw := range strings.Lines(content) {
		l := line{text: strings.TrimSuffix(raw, "\n"), number: len(s.lines) + 1, isLiteral: offset < frontMatterSize}
		s.lines = append(s.lines, l)
		s.starts = append(s.starts, len(s.source))
		if !l.isLiteral {
			// Editors and word processors slip in no-break spaces, which would hide a heading.
			s.source = append(s.source, strings.ReplaceAll(l.text, "\u00a0", " ")...)
		}
		s.source = append(s.source, '\n')
		offset += len(raw)
	}
	document := blockParser().Parse(s.source)
	s.markLiterals(document)
	s.markHeadings(document)
	if opening, isUnclosed := s.unclosed(document); isUnclosed {
		return nil, fault.New(fault.Usage, "%s: this code fence or comment is never closed, and hides the rest of the plan", b.place(opening)).
			WithHint("close it")
	}
	for _, l := range s.lines {
		switch {
		case l.isLiteral:
		case strings.HasPrefix(l.text, "<<<<<<< "):
			return nil, fault.New(fault.Usage, "%s: the plan has a merge conflict", b.place(l)).WithHint("resolve it")
		case strings.Contains(l.text, "\x1b["):
			return nil, fault.New(fault.Usage, "%s: terminal colour codes could hide a heading or an item", b.place(l)).
				WithHint("remove them, or put the text in a code fence")
		}
	}
	return s.lines, nil
}

// frontMatter begins with a key, and has only what YAML would: text between two rules is not it.
var frontMatter = text.Pattern(`\A\n*(?:---[ \t]*\n(?:#.*\n)*[\w"'-]+:.*\n(?:(?:[\w"'][^:\n]*:.*|[ \t#-].*|)\n)*?(?:---|\.\.\.)|` +
	`\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+)[ \t]*\n`)

// blockParser parses CommonMark's blocks, and leaves the text in them alone.
func blockParser() parser.Parser {
	inOrder := []parser.BlockParser{
		parser.NewSetextHeadingParser(),
		parser.NewThematicBreakParser(),
		shallow{parser.NewListParser()},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(),
		shallow{parser.NewBlockquoteParser()},
		commentsOnly{parser.NewHTMLBlockParser()},
		parser.NewParagraphParser(),
	}
	options := []parser.Option{parser.WithDefaultParsers(false)}
	for priority, p := range inOrder {
		options = append(options, parser.WithBlockParsers(util.Prioritized(p, priority)))
	}
	return parser.New(options...)
}

// shallow reads what is nested too deeply as plain text, since each level is paid for on every line.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, reader mdtext.Reader, context parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// commentsOnly reads other HTML as plain text, or a tag such as </details> would hide a heading directly below it.
type commentsOnly struct{ parser.BlockParser }

func (p commentsOnly) Open(parent ast.Node, reader mdtext.Reader, context parser.Context) (ast.Node, parser.State) {
	next, _ := reader.PeekLine()
	if !bytes.HasPrefix(bytes.TrimSpace(next), []byte("<!--")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// index gives the line that holds an offset.
func (s *scanner) index(offset int) int {
	i, isStart := slices.BinarySearch(s.starts, offset)
	if isStart {
		return i
	}
	return max(i-1, 0)
}

// literalText gives the lines inside a fence, or those of a comment.
func literalText(node ast.Node) []mdtext.Segment {
	switch block := node.(type) {
	case *ast.CodeBlock:
		// An indented block is more often a list that was indented too far than it is code.
		if block.CodeBlockKind == ast.CodeBlockKindFenced {
			return block.Value.Segments()
		}
	case *ast.HTMLBlock:
		return block.Value.Segments()
	}
	return nil
}

func (s *scanner) markLiterals(node ast.Node) {
	for _, segment := range literalText(node) {
		s.lines[s.index(segment.Start)].isLiteral = true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		s.markLiterals(child)
	}
}

// unclosed finds a fence or comment that runs to the end of the file.
func (s *scanner) unclosed(document ast.Node) (opening line, found bool) {
	last := document.LastChild()
	segments := literalText(last)
	if len(segments) == 0 {
		return line{}, false
	}
	end := s.index(segments[len(segments)-1].Start)
	_, isComment := last.(*ast.HTMLBlock)
	isClosedComment := isComment && strings.Contains(s.lines[end].text, "-->")
	return s.lines[s.index(last.Pos())], end == len(s.lines)-1 && !isClosedComment
}

func (s *scanner) markHeadings(document ast.Node) {
	var underlined []*ast.Heading
	usesHashes := false
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		heading, isHeading := node.(*ast.Heading)
		switch {
		case !isHeading:
		case heading.HeadingKind == ast.HeadingKindSetext:
			underlined = append(underlined, heading)
		default:
			s.markHeading(heading)
			usesHashes = usesHashes || heading.Level == 2
		}
	}
	// CommonMark makes a heading of any text that a rule follows directly, which its writer seldom means.
	for _, heading := range underlined {
		if len(heading.Source()) != 1 {
			continue
		}
		i := s.index(heading.Pos())
		isRule := usesHashes && strings.TrimSpace(s.lines[i+1].text) == "---"
		followsHeading := i > 0 && (s.lines[i-1].level > 0 || s.lines[i-1].isUnderline)
		isField := followsHeading && parseField(s.lines[i]).kind == wellFormed
		if !isRule && !isField {
			s.markHeading(heading)
			s.lines[i+1].isUnderline = true
		}
	}
}

func (s *scanner) markHeading(heading *ast.Heading) {
	l := &s.lines[s.index(heading.Pos())]
	l.level = heading.Level
	for _, segment := range heading.Source() {
		l.heading = strings.TrimSpace(string(s.source[segment.Start:segment.Stop]))
	}
}
