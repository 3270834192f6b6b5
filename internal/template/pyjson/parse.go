package pyjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ingot/ingot/internal/text/textfile"
)

// MaxDepth is how deeply lists and objects may nest.
const MaxDepth = 1000

const (
	// maxValues bounds memory, of which a value of two bytes takes 72.
	maxValues = 1_000_000
	// A value counts again for every levelsPerValue around it, since each is an
	// indent when it is printed.
	levelsPerValue = 64
)

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?`)
})

// literals are the bare words that Python reads; the last three are not JSON.
var literals = []struct {
	word  string
	value Value
}{
	{"null", Value{}},
	{"true", NewBool(true)},
	{"false", NewBool(false)},
	{"NaN", Value{kind: Float, text: "NaN"}},
	{"Infinity", Value{kind: Float, text: "Infinity"}},
	{"-Infinity", Value{kind: Float, text: "-Infinity"}},
}

// Parse reads one JSON document. A byte order mark and UTF-16 are accepted.
// Errors name the line and never quote the content, which may be secret.
func Parse(data []byte) (Value, error) {
	p := parser{data: textfile.Clean(data)}
	value, err := p.value(0)
	if p.skipSpace(); err == nil && p.pos < len(p.data) {
		err = errors.New("text follows the end of the document")
	}
	if err != nil {
		line := 1 + bytes.Count(p.data[:p.pos], []byte("\n"))
		return Value{}, fmt.Errorf("invalid JSON at line %d: %w", line, err)
	}
	return value, nil
}

// UnmarshalJSON lets a Value be a field of a struct that encoding/json reads.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = Parse(data)
	return err
}

// Decode fills a struct from the value by the rules of encoding/json.
func (v Value) Decode(target any) error {
	return json.Unmarshal([]byte(v.JSON()), target)
}

type parser struct {
	data   []byte
	pos    int
	values int
}

func (p *parser) skipSpace() {
	for p.pos < len(p.data) && strings.IndexByte(" \t\r\n", p.data[p.pos]) >= 0 {
		p.pos++
	}
}

// take consumes the token if it comes next.
func (p *parser) take(token string) bool {
	p.skipSpace()
	found := bytes.HasPrefix(p.data[p.pos:], []byte(token))
	if found {
		p.pos += len(token)
	}
	return found
}

func (p *parser) value(depth int) (Value, error) {
	switch p.values += 1 + depth/levelsPerValue; {
	case depth > MaxDepth:
		return Value{}, fmt.Errorf("nested more than %d deep", MaxDepth)
	case p.values > maxValues:
		return Value{}, fmt.Errorf("beyond the limit of %d values", maxValues)
	case p.take("{"):
		return p.object(depth + 1)
	case p.take("["):
		return p.list(depth + 1)
	case p.take(`"`):
		text, err := p.restOfString()
		return NewString(text), err
	}
	for _, literal := range literals {
		if p.take(literal.word) {
			return literal.value, nil
		}
	}
	return p.number()
}

func (p *parser) object(depth int) (Value, error) {
	var members []Member
	for !p.take("}") {
		if len(members) > 0 && !p.take(",") {
			return Value{}, errors.New("expected a comma or }")
		}
		if !p.take(`"`) {
			return Value{}, errors.New("expected a key in double quotes")
		}
		key, err := p.restOfString()
		if err != nil {
			return Value{}, err
		}
		if !p.take(":") {
			return Value{}, errors.New("expected a colon after the key")
		}
		value, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		members = append(members, Member{key, value})
	}
	return NewObject(members...), nil
}

func (p *parser) list(depth int) (Value, error) {
	var items []Value
	for !p.take("]") {
		if len(items) > 0 && !p.take(",") {
			return Value{}, errors.New("expected a comma or ]")
		}
		item, err := p.value(depth)
		if err != nil {
			return Value{}, err
		}
		items = append(items, item)
	}
	return NewList(items...), nil
}

// restOfString reads a string whose opening quote has been consumed.
func (p *parser) restOfString() (string, error) {
	start, escaped := p.pos, false
	for ; p.pos < len(p.data); p.pos++ {
		switch c := p.data[p.pos]; {
		case c < ' ':
			return "", errors.New("a string holds a line break or control character; escape it")
		case c == '\\' && p.pos+1 < len(p.data):
			escaped = true
			p.pos++
		case c == '"':
			p.pos++
			return unquote(p.data[start-1:p.pos], escaped)
		}
	}
	return "", errors.New("a string is not closed")
}

func unquote(quoted []byte, escaped bool) (text string, err error) {
	if !utf8.Valid(quoted) {
		return "", errors.New("a string is not UTF-8")
	}
	if !escaped {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	if json.Unmarshal(quoted, &text) != nil {
		return "", errors.New("a string holds an unknown backslash escape")
	}
	return text, nil
}

func (p *parser) number() (Value, error) {
	rest := p.data[p.pos:]
	word := rest[:len(rest)-len(bytes.TrimLeft(rest, "+-.0123456789eE"))]
	text := string(numberPattern().Find(word))
	p.pos += len(text)
	switch {
	case text == "":
		return Value{}, errors.New("expected a value")
	case text == "-0":
		return NewInt(0), nil
	case !strings.ContainsAny(text, ".eE"):
		return Value{kind: Int, text: text}, nil
	}
	// Out of range gives an infinity, as it does in Python.
	number, _ := strconv.ParseFloat(text, 64)
	return Value{kind: Float, text: formatFloat(number)}, nil
}

// formatFloat follows Python's repr.
func formatFloat(number float64) string {
	switch size := math.Abs(number); {
	case math.IsInf(number, 1):
		return "Infinity"
	case math.IsInf(number, -1):
		return "-Infinity"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
