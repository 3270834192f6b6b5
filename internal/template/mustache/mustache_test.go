package mustache

import (
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/template/pyjson"
)

// Well-formed templates are judged by pystache, in the agent's differential test.

func TestMalformedTemplatesNameTheLine(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("loop.mustache", []byte("{{>loop}}"), 0o644); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"\n{{#a}}\n":                  `t:2: section "a" is never closed; add {{/a}}`,
		"{{#a}}\r\n{{/b}}":            `t:2: this tag closes section "b", but "a" from line 1 is open`,
		"{{/a}}":                      `t:1: this tag closes section "a", which is not open`,
		"x = {{a}\n":                  "t:1: a tag is not closed with }}",
		"x = {{a}\ny = {{b}}":         "t:1: a tag is not closed with }}",
		"{{{a}}":                      "t:1: a tag is not closed with }}}",
		"{{ }}":                       "t:1: a tag has no name",
		"{{=<%=}}":                    "t:1: a change of delimiters needs two",
		"\n\ncaf\xe9":                 "t:3: the text is not UTF-8",
		"{{>loop}}":                   "t: partial loop.mustache includes itself",
		strings.Repeat("{{#a}}", 200): "t:1: sections are nested more than 100 deep",
	} {
		if _, err := Render("t", []byte(source), pyjson.NewObject()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", source, err, want)
		}
	}
}

func TestTemplateAsWindowsSavesIt(t *testing.T) {
	got, err := Render("t", []byte("\ufeff{{#a}}\r\n{{!}}\r\n{{.}}\r\n{{/a}}\r\n"), pyjson.NewObject().With("a", pyjson.NewInt(1)))
	if string(got) != "1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzRender(f *testing.F) {
	f.Add("{{#a}} {{{b}}}\n {{! c }}\n{{/a}}{{=| |=}}|^x||.||/x|")
	data, _ := pyjson.Parse([]byte(`{"a": [{"b": 1}], "x": false}`))
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(source, ">") {
			return // A partial would read files.
		}
		if _, err := Render("t", []byte(source), data); err != nil && !strings.HasPrefix(err.Error(), "t:") {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
