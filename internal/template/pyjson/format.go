package pyjson

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// JSON prints the value on one line, like json.dumps(v).
func (v Value) JSON() string { return v.Indented(0) }

// Indented prints the value like json.dumps(v, indent=width), without a final
// newline. A width of zero gives one line.
func (v Value) Indented(width int) string {
	p := printer{indent: strings.Repeat(" ", width)}
	p.value(v, 0)
	return p.String()
}

// MarshalJSON lets a Value be a field of a struct that encoding/json writes.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.JSON()), nil }

// Sorted returns the value with the keys of all its objects in order.
func (v Value) Sorted() Value {
	v.items, v.members = slices.Clone(v.items), sortedMembers(v)
	for i := range v.items {
		v.items[i] = v.items[i].Sorted()
	}
	for i := range v.members {
		v.members[i].Value = v.members[i].Value.Sorted()
	}
	return v
}

func sortedMembers(v Value) []Member {
	members := slices.Clone(v.members)
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return members
}

type printer struct {
	strings.Builder
	indent string
}

func (p *printer) value(v Value, depth int) {
	switch v.kind {
	case Null:
		p.WriteString("null")
	case String:
		p.quote(v.text)
	case List:
		p.container("[]", len(v.items), depth, func(i int) { p.value(v.items[i], depth+1) })
	case Object:
		p.container("{}", len(v.members), depth, func(i int) {
			p.quote(v.members[i].Key)
			p.WriteString(": ")
			p.value(v.members[i].Value, depth+1)
		})
	default:
		p.WriteString(v.text)
	}
}

func (p *printer) container(brackets string, count, depth int, element func(int)) {
	p.WriteByte(brackets[0])
	for i := range count {
		if i > 0 {
			p.WriteByte(',')
		}
		if p.indent != "" {
			p.WriteString("\n" + strings.Repeat(p.indent, depth+1))
		} else if i > 0 {
			p.WriteByte(' ')
		}
		element(i)
	}
	if count > 0 && p.indent != "" {
		p.WriteString("\n" + strings.Repeat(p.indent, depth))
	}
	p.WriteByte(brackets[1])
}

func (p *printer) quote(text string) {
	const special, letters = "\"\\\n\r\t\b\f", `"\nrtbf`
	p.WriteByte('"')
	for _, r := range text {
		if r >= ' ' && r <= '~' && r != '"' && r != '\\' {
			p.WriteByte(byte(r))
		} else if i := strings.IndexRune(special, r); i >= 0 {
			p.WriteString(`\` + letters[i:i+1])
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(p, `\u%04x`, unit)
			}
		}
	}
	p.WriteByte('"')
}

// PythonText prints the value like Python's str: True, None, ['a', 1].
func (v Value) PythonText() string {
	if v.kind == String {
		return v.text
	}
	return v.pythonRepr()
}

func (v Value) pythonRepr() string {
	var parts []string
	switch v.kind {
	case Null:
		return "None"
	case Bool:
		return strings.ToUpper(v.text[:1]) + v.text[1:]
	case String:
		return pythonQuote(v.text)
	case List:
		for _, item := range v.items {
			parts = append(parts, item.pythonRepr())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for key, value := range v.All() {
			parts = append(parts, pythonQuote(key)+": "+value.pythonRepr())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.ToLower(strings.TrimSuffix(v.text, "inity"))
}

func pythonQuote(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\n\r\t", r); {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case i >= 0:
			out.WriteString(`\` + "nrt"[i:i+1])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r < 0x10000:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return string(quote) + out.String() + string(quote)
}
