package selinux

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// The characters that make a pattern more than a path, and those that a
// backslash may quote in a mere path, as in libselinux's regex_has_meta_chars.
const (
	special  = `.^$?*+|[({])}\`
	quotable = `.^$?*+|[({])}-_,`
)

// pattern is a rule's regular expression. Most never meet a file with their
// prefix, so each is compiled when it first does.
type pattern struct {
	source string
	// prefix starts every path that matches; if isExact, it is the whole path.
	prefix  string
	isExact bool

	compiled *regexp.Regexp
	// parts are in every path that matches, and are far quicker to look for.
	parts []string
}

func newPattern(source string) pattern {
	var prefix []byte
	for i := 0; i < len(source); i++ {
		c := source[i]
		if c == '\\' && i+1 < len(source) && strings.IndexByte(quotable, source[i+1]) >= 0 {
			i++
			c = source[i]
		} else if strings.IndexByte(special, c) >= 0 {
			return pattern{source: source, prefix: certainPrefix(string(prefix), source[i:])}
		}
		prefix = append(prefix, c)
	}
	return pattern{source: source, prefix: string(prefix), isExact: true}
}

// certainPrefix returns as much of a pattern's plain start as its rest cannot take back.
func certainPrefix(start, rest string) string {
	if strings.Contains(rest, "|") {
		if parsed, err := syntax.Parse(anchor(rest), syntax.Perl); err == nil && parsed.Op == syntax.OpAlternate {
			// Even then, libselinux tries a rule only in the top folder that it names.
			if top, _, found := strings.Cut(strings.TrimPrefix(start, "/"), "/"); found {
				return "/" + top + "/"
			}
			return ""
		}
	}
	if strings.IndexByte("?*{", rest[0]) >= 0 {
		_, size := utf8.DecodeLastRuneInString(start)
		return start[:len(start)-size]
	}
	return start
}

// anchor adds no brackets, since libselinux adds none.
func anchor(source string) string { return "(?s)^" + source + "$" }

func (p *pattern) match(path string) (bool, error) {
	if p.compiled == nil {
		if err := p.compile(); err != nil {
			return false, err
		}
	}
	for _, part := range p.parts {
		if !strings.Contains(path, part) {
			return false, nil
		}
	}
	return p.compiled.MatchString(path), nil
}

func (p *pattern) compile() error {
	parsed, err := syntax.Parse(anchor(p.source), syntax.Perl)
	if err != nil {
		return err
	}
	for _, sub := range parsed.Sub {
		if parsed.Op == syntax.OpConcat && sub.Op == syntax.OpLiteral && sub.Flags&syntax.FoldCase == 0 {
			p.parts = append(p.parts, string(sub.Rune))
		}
	}
	p.compiled, err = regexp.Compile(anchor(p.source))
	return err
}

// widen makes each byte a character, because libselinux matches bytes and Go
// matches characters.
func widen(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	wide := make([]rune, len(text))
	for i := range wide {
		wide[i] = rune(text[i])
	}
	return string(wide)
}
