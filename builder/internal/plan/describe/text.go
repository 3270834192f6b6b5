package describe

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"text/tabwriter"
)

var trailingBlanks = regexp.MustCompile(`(?m) +$`)

func (o *Outline) text() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	system := o.Distro + " " + o.Release + " " + o.Arch
	fmt.Fprintf(w, "Image %s (%s): %s\n", o.Name, strings.Join(o.Types, ", "), strings.Join(strings.Fields(system), " "))

	fmt.Fprintf(w, "\nElements (%d)\n", len(o.Elements))
	for _, element := range o.Elements {
		fmt.Fprintf(w, "  %s\t%s\n", element.Name, element.why())
	}
	writeHooks(w, "environment.d, sourced before each phase", o.Environment)
	for _, phase := range o.Phases {
		place := "on the host"
		if phase.InChroot {
			place = "in the image"
		}
		writeHooks(w, phase.Name+".d, "+place, phase.Hooks)
	}
	if len(o.Packages) > 0 {
		fmt.Fprintf(w, "\nPackages in lists (%d)\n", len(o.Packages))
	}
	for _, p := range o.Packages {
		condition := ""
		if len(p.If) > 0 {
			condition = "if " + strings.Join(p.If, " and ")
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s\n", p.Name, p.Action, p.Phase, cmp.Or(p.Element, "-p"), condition)
	}
	o.Layout.write(w)
	_ = w.Flush() // A strings.Builder does not fail.
	return trailingBlanks.ReplaceAllString(text.String(), "")
}

func (e Element) why() string {
	var reasons, needers []string
	if e.Requested {
		reasons = append(reasons, "requested")
	}
	if e.Default {
		reasons = append(reasons, "added by default")
	}
	for _, need := range e.NeededBy {
		needer := need.Element
		if need.As != "" {
			needer += " (as " + need.As + ")"
		}
		if need.ReplacedBy != "" {
			needer += " (which " + need.ReplacedBy + " replaces)"
		}
		needers = append(needers, needer)
	}
	if len(needers) > 0 {
		reasons = append(reasons, "needed by "+strings.Join(needers, ", "))
	}
	if len(e.Provides) > 0 {
		reasons = append(reasons, "provides "+strings.Join(e.Provides, ", "))
	}
	if e.Dir != "" {
		reasons = append(reasons, "from "+path.Dir(e.Dir))
	}
	return strings.Join(reasons, "; ")
}

func writeHooks(w io.Writer, title string, hooks []Hook) {
	if len(hooks) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
	}
	for _, hook := range hooks {
		_, name, _ := strings.Cut(hook.Path, "/")
		fmt.Fprintf(w, "  %s\t%s\n", name, hook.Element)
	}
}

func (l Layout) write(w io.Writer) {
	size, table := "sized to fit", l.Table
	if l.Bytes > 0 {
		size = Size(l.Bytes)
	}
	if table == "none" {
		table = "no partition table"
	}
	fmt.Fprintf(w, "\nLayout from %s: %s, %s\n", l.Source, table, size)
	for _, v := range l.Volumes {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s\t%s\n", v.Name, v.Kind, v.Size, v.Content, v.MountPoint, v.Label)
	}
}

// Size spells bytes in the largest binary unit that divides them.
func Size(bytes int64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && bytes > 0 && bytes%1024 == 0 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprint(bytes, units[0])
}
