package mustache

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

// MaxOutput is the most that one template may produce.
const MaxOutput = 64 << 20

// Render fills the template with data. Errors start with file and line. A
// partial {{>p}} is p.mustache in the working directory, or else empty.
func Render(file string, source []byte, data pyjson.Value) ([]byte, error) {
	nodes, err := parse(file, source)
	if err != nil {
		return nil, err
	}
	r := renderer{file: file, contexts: []pyjson.Value{data}}
	if err := r.render(nodes); err != nil {
		return nil, err
	}
	return r.out.Bytes(), nil
}

type renderer struct {
	file         string
	out          bytes.Buffer
	contexts     []pyjson.Value
	partialDepth int
}

func (r *renderer) render(nodes []node) error {
	for _, n := range nodes {
		var err error
		switch n.kind {
		case kindText:
			r.out.WriteString(n.text)
		case kindValue:
			r.out.WriteString(r.lookup(n.text).Text())
		case kindSection:
			err = r.section(n)
		case kindInverted:
			if !r.lookup(n.text).Truthy() {
				err = r.render(n.children)
			}
		case kindPartial:
			err = r.partial(n)
		}
		if err != nil {
			return err
		}
		if r.out.Len() > MaxOutput {
			return fmt.Errorf("%s: renders to more than %d MiB", r.file, MaxOutput>>20)
		}
	}
	return nil
}

// lookup searches the contexts, innermost first, for a dotted name's first part.
func (r *renderer) lookup(name string) pyjson.Value {
	if name == "." {
		return r.contexts[len(r.contexts)-1]
	}
	parts := strings.Split(name, ".")
	for _, context := range slices.Backward(r.contexts) {
		if value, found := context.Find(parts[0]); found {
			return value.Get(parts[1:]...)
		}
	}
	return pyjson.Value{}
}

func (r *renderer) section(n node) error {
	value := r.lookup(n.text)
	items := value.Items()
	if value.Kind() != pyjson.List && value.Truthy() {
		items = []pyjson.Value{value}
	}
	for _, item := range items {
		r.contexts = append(r.contexts, item)
		if err := r.render(n.children); err != nil {
			return err
		}
		r.contexts = r.contexts[:len(r.contexts)-1]
	}
	return nil
}

func (r *renderer) partial(n node) error {
	file := n.text + ".mustache"
	source, err := textfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", r.file, err)
	}
	if r.partialDepth++; r.partialDepth > maxDepth {
		return fmt.Errorf("%s: partial %s includes itself without end", r.file, file)
	}
	defer func() { r.partialDepth-- }()
	var indented []byte
	for line := range bytes.Lines(source) {
		if line[0] != '\n' {
			indented = append(indented, n.indent...)
		}
		indented = append(indented, line...)
	}
	nodes, err := parse(file, indented)
	if err != nil {
		return err
	}
	return r.render(nodes)
}
