package describe

import (
	"cmp"
	"fmt"
	"strings"
)

// edge leads from an element to one that it needs, by their places in the list.
type edge struct {
	from, to int
	label    string
}

func (o *Outline) edges() []edge {
	place := map[string]int{}
	for i, element := range o.Elements {
		place[element.Name] = i
	}
	var edges []edge
	for i, element := range o.Elements {
		for _, need := range element.NeededBy {
			e := edge{from: place[cmp.Or(need.ReplacedBy, need.Element)], to: i, label: need.As}
			if need.ReplacedBy != "" {
				e.label = "for " + need.Element
			}
			edges = append(edges, e)
		}
	}
	return edges
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func dotQuote(text string) string { return `"` + dotEscapes.Replace(text) + `"` }

func (o *Outline) dot() string {
	var text strings.Builder
	text.WriteString("digraph elements {\n  rankdir=LR;\n  node [shape=box];\n")
	for _, element := range o.Elements {
		style := ""
		if element.Requested {
			style = " [style=bold]"
		}
		fmt.Fprintf(&text, "  %s%s;\n", dotQuote(element.Name), style)
	}
	for _, e := range o.edges() {
		style := ""
		if e.label != "" {
			style = " [style=dashed, label=" + dotQuote(e.label) + "]"
		}
		fmt.Fprintf(&text, "  %s -> %s%s;\n", dotQuote(o.Elements[e.from].Name), dotQuote(o.Elements[e.to].Name), style)
	}
	return text.String() + "}\n"
}

var mermaidEscapes = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "`", "#96;")

// mermaid numbers the nodes, since a name such as "end" is a keyword there.
func (o *Outline) mermaid() string {
	var text strings.Builder
	text.WriteString("flowchart LR\n  classDef requested stroke-width:3px\n")
	for i, element := range o.Elements {
		class := ""
		if element.Requested {
			class = ":::requested"
		}
		fmt.Fprintf(&text, "  e%d[\"%s\"]%s\n", i, mermaidEscapes.Replace(element.Name), class)
	}
	for _, e := range o.edges() {
		arrow := "-->"
		if e.label != "" {
			arrow = `-.->|"` + mermaidEscapes.Replace(e.label) + `"|`
		}
		fmt.Fprintf(&text, "  e%d %s e%d\n", e.from, arrow, e.to)
	}
	return text.String()
}
