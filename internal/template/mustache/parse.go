// Package mustache renders templates in the dialect of os-apply-config, which
// is pystache with nothing escaped and with JSON for values that are not
// strings. The Go libraries differ from it in truth, value printing and
// standalone lines, so this is its own small renderer.
//
// Where pystache guesses at a malformed template, this package refuses it.
package mustache

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ingot/ingot/internal/text/textfile"
)

// maxDepth bounds the nesting of sections and partials.
const maxDepth = 100

// A node's kind is the sign that opens its tag.
const (
	kindText       = 0
	kindValue      = '&'
	kindRaw        = '{'
	kindSection    = '#'
	kindInverted   = '^'
	kindEnd        = '/'
	kindPartial    = '>'
	kindComment    = '!'
	kindDelimiters = '='
)

type node struct {
	kind     byte
	text     string // literal text, or the tag's name
	indent   string // of a partial that is alone on its line
	offset   int
	children []node
}

type parser struct {
	file, source string
	pos          int
	left, right  string
}

// Check reports the mistake that would keep a template from being rendered.
func Check(file string, source []byte) error {
	_, err := parse(file, source)
	return err
}

func parse(file string, source []byte) ([]node, error) {
	p := &parser{file: file, source: string(textfile.Clean(source)), left: "{{", right: "}}"}
	for offset, r := range p.source {
		if r == utf8.RuneError && !strings.HasPrefix(p.source[offset:], "\ufffd") {
			return nil, p.errorAt(offset, "the text is not UTF-8; save the template as UTF-8")
		}
	}
	return p.block(nil, 0)
}

func (p *parser) errorAt(offset int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", p.file, p.lineAt(offset), fmt.Sprintf(format, args...))
}

func (p *parser) lineAt(offset int) int { return 1 + strings.Count(p.source[:offset], "\n") }

// block reads nodes up to the end of the open section, or of the source.
func (p *parser) block(section *node, depth int) ([]node, error) {
	if depth > maxDepth {
		return nil, p.errorAt(p.pos, "sections are nested more than %d deep", maxDepth)
	}
	var nodes []node
	for strings.Contains(p.source[p.pos:], p.left) {
		before, tag, err := p.nextTag()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node{text: before})
		switch tag.kind {
		case kindEnd:
			return nodes, p.checkEnd(section, tag)
		case kindDelimiters:
			err = p.setDelimiters(tag)
		case kindSection, kindInverted:
			tag.children, err = p.block(&tag, depth+1)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, tag)
	}
	if section != nil {
		return nil, p.errorAt(section.offset, "section %q is never closed; add %s/%[1]s%[3]s", section.text, p.left, p.right)
	}
	return append(nodes, node{text: p.source[p.pos:]}), nil
}

func (p *parser) checkEnd(section *node, end node) error {
	if section == nil {
		return p.errorAt(end.offset, "this tag closes section %q, which is not open", end.text)
	}
	if section.text != end.text {
		return p.errorAt(end.offset, "this tag closes section %q, but %q from line %d is open",
			end.text, section.text, p.lineAt(section.offset))
	}
	return nil
}

func (p *parser) setDelimiters(tag node) error {
	pair := strings.Fields(tag.text)
	if len(pair) != 2 {
		return p.errorAt(tag.offset, "a change of delimiters needs two, as in {{=<%% %%>=}}")
	}
	p.left, p.right = pair[0], pair[1]
	return nil
}

// nextTag consumes the next tag and returns it with the text before it.
func (p *parser) nextTag() (before string, tag node, err error) {
	before, inside, _ := strings.Cut(p.source[p.pos:], p.left)
	tag.offset = p.pos + len(before)
	rest, err := p.readTag(&tag, strings.TrimLeft(inside, " \t\n"))
	if err != nil {
		return "", tag, p.errorAt(tag.offset, "%v", err)
	}
	// A tag that prints no value takes its line with it, if it is alone there.
	unindented := strings.TrimRight(before, " \t")
	lineStart := p.pos + len(unindented)
	if tag.kind != kindValue && (lineStart == 0 || p.source[lineStart-1] == '\n') && (rest == "" || rest[0] == '\n') {
		before, tag.indent, rest = unindented, before[len(unindented):], strings.TrimPrefix(rest, "\n")
	}
	p.pos = len(p.source) - len(rest)
	return before, tag, nil
}

// readTag fills tag from the text after its left delimiter and returns what
// follows the tag.
func (p *parser) readTag(tag *node, inside string) (rest string, err error) {
	tag.kind = kindValue
	if inside != "" && strings.IndexByte("&{#^/>!=", inside[0]) >= 0 {
		tag.kind, inside = inside[0], inside[1:]
	}
	closer := ""
	switch tag.kind {
	case kindRaw:
		tag.kind, closer = kindValue, "}"
	case kindDelimiters:
		closer = "="
	}
	name, rest, closed := cutTag(inside, closer, p.right)
	tag.text = strings.TrimSpace(name)
	named := tag.kind != kindComment && tag.kind != kindDelimiters
	if !closed || named && (strings.Contains(tag.text, p.left) || strings.Contains(tag.text, "\n")) {
		return "", fmt.Errorf("a tag is not closed with %s%s", closer, p.right)
	}
	if named && tag.text == "" {
		return "", errors.New("a tag has no name")
	}
	return rest, nil
}

// cutTag splits at the first closer that only blanks separate from right.
func cutTag(inside, closer, right string) (name, rest string, found bool) {
	if closer == "" {
		return strings.Cut(inside, right)
	}
	for i := range len(inside) {
		if inside[i] != closer[0] {
			continue
		}
		if rest, found := strings.CutPrefix(strings.TrimLeft(inside[i+1:], " \t\n"), right); found {
			return inside[:i], rest, true
		}
	}
	return "", "", false
}
