package lvm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/read/diskread/raw"
)

const maxNesting = 8 // real metadata has four levels

// section is a block of LVM's configuration syntax. A plain value is kept as
// a list of one.
type section struct {
	name     string
	values   map[string][]string
	children []*section
}

// token matches a comment, a string, a word or one other character.
var token = regexp.MustCompile(`(?s)#[^\n]*|"(?:[^"\\]|\\.)*"|[^\s\x00#"{}\[\]=,]+|[^\s\x00,]`)

type parser struct{ rest string }

func parseConfig(text string) *section { return (&parser{text}).section("", 0) }

// next returns the empty string at the end.
func (p *parser) next() string {
	for {
		at := token.FindStringIndex(p.rest)
		if at == nil {
			return ""
		}
		word := p.rest[at[0]:at[1]]
		if p.rest = p.rest[at[1]:]; word[0] != '#' {
			return word
		}
	}
}

func (p *parser) section(name string, depth int) *section {
	raw.Require(depth <= maxNesting, "LVM metadata: it is nested too deeply")
	s, end := &section{name: name, values: map[string][]string{}}, "}"
	if depth == 0 {
		end = ""
	}
	for key := p.next(); key != end; key = p.next() {
		switch p.next() {
		case "{":
			s.children = append(s.children, p.section(key, depth+1))
		case "=":
			s.values[key] = p.value()
		default:
			raw.Fail("damaged LVM metadata, at %.40q", key)
		}
	}
	return s
}

func (p *parser) value() (list []string) {
	if word := p.next(); word != "[" {
		return []string{strings.Trim(word, `"`)}
	}
	for word := p.next(); word != "]"; word = p.next() {
		raw.Require(word != "", "LVM metadata: a list has no end")
		list = append(list, strings.Trim(word, `"`))
	}
	return list
}

// below returns the sections in the child with a name, if there is one.
func (s *section) below(name string) []*section {
	if i := slices.IndexFunc(s.children, func(c *section) bool { return c.name == name }); i >= 0 {
		return s.children[i].children
	}
	return nil
}

func (s *section) text(key string) string { return strings.Join(s.values[key], " ") }

func (s *section) has(key, word string) bool { return slices.Contains(s.values[key], word) }

func (s *section) id() string { return strings.ReplaceAll(s.text("id"), "-", "") }

func (s *section) number(key string) int64 { return parseNumber(key, s.text(key)) }

// parseNumber takes 32 bits, as LVM does for counts of extents.
func parseNumber(key, text string) int64 {
	n, err := strconv.ParseUint(text, 10, 32)
	raw.Require(err == nil, "LVM metadata: "+key+" is no number")
	return int64(n)
}
