package describe

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/installtype"
	"github.com/ingot/ingot/builder/internal/plan/envguess"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/elementfile/pkglist"
	"github.com/ingot/ingot/internal/elementfile/pkgmap"
	"github.com/ingot/ingot/internal/text/textfile"
)

const plainListPrefix = "package-installs-"

// OfPackages lists what the members' package lists install and remove, by phase.
func OfPackages(members []elements.Element, env *envguess.Shell) []Package {
	var sure []pkglist.List
	var listed []Package
	maps := map[string][]byte{}
	for _, member := range members {
		maps[member.Name], _ = fs.ReadFile(member.FS, pkgmap.File)
		list := pkglist.List{Element: member.Name, InstallType: installtype.Of(member.Name, env.Get)}
		for _, entry := range entriesOf(member) {
			one := list
			var open []string
			if entry.When, open = decidable(entry.When, env); len(open) == 0 {
				list.Entries = append(list.Entries, entry)
				continue
			}
			one.Entries = []pkglist.Entry{entry}
			listed = append(listed, squash([]pkglist.List{one}, env, open)...)
		}
		sure = append(sure, list)
		listed = append(listed, plainLists(member, env.Get)...)
	}
	packages := []Package{}
	for _, p := range append(squash(sure, env, nil), listed...) {
		for _, p.Name = range pkgmap.Translate(maps[p.Element], env.Get("DISTRO_NAME"), env.Get("DIB_RELEASE"), p.Name) {
			packages = append(packages, p)
		}
	}
	packages = slices.DeleteFunc(packages, func(p Package) bool { return !slices.Contains(pkglist.Phases, p.Phase) })
	slices.SortStableFunc(packages, func(a, b Package) int {
		return cmp.Or(slices.Index(pkglist.Phases, a.Phase)-slices.Index(pkglist.Phases, b.Phase), cmp.Compare(a.Name, b.Name))
	})
	return packages
}

// entriesOf includes those of overridden elements, as the build does.
func entriesOf(member elements.Element) []pkglist.Entry {
	var all []pkglist.Entry
	for _, element := range append([]elements.Element{member}, member.Shadows...) {
		for _, name := range pkglist.Files {
			data, _ := fs.ReadFile(element.FS, name)
			entries, _, _ := pkglist.Parse(name, data) // Resolving has reported its mistakes.
			all = append(all, entries...)
		}
	}
	return all
}

// decidable parts the conditions whose variable is known from the others.
func decidable(conditions []pkglist.Condition, env *envguess.Shell) (known []pkglist.Condition, open []string) {
	for _, condition := range conditions {
		if _, found := env.Lookup(condition.Variable); found {
			known = append(known, condition)
		} else {
			open = append(open, condition.String())
		}
	}
	return known, open
}

func squash(lists []pkglist.List, env *envguess.Shell, open []string) []Package {
	plan, _ := pkglist.Squash(lists, env.Lookup) // Every variable that is left is set.
	var packages []Package
	for phase, batch := range plan {
		for _, item := range batch.Install {
			action := Install
			if slices.Contains(batch.Uninstall, item) {
				action = BuildOnly
			}
			packages = append(packages, Package{Name: item[0], Action: action, Phase: phase, Element: item[1], If: open})
		}
		for _, item := range batch.Uninstall {
			if !slices.Contains(batch.Install, item) {
				packages = append(packages, Package{Name: item[0], Action: Remove, Phase: phase, Element: item[1], If: open})
			}
		}
	}
	return packages
}

// plainLists reads the older form, PHASE.d/package-installs-ELEMENT, also in the
// folder of the install type that is chosen.
func plainLists(member elements.Element, getenv func(string) string) []Package {
	var packages []Package
	names, _ := fs.Glob(member.FS, "*.d/"+plainListPrefix+"*[^~]")
	typed, _ := fs.Glob(member.FS, "install.d/*-install/"+plainListPrefix+"*[^~]")
	typed = slices.DeleteFunc(typed, func(name string) bool { return !installtype.Chosen(path.Base(path.Dir(name)), getenv) })
	for _, name := range append(names, typed...) {
		phase, _, _ := strings.Cut(name, "/")
		data, _ := fs.ReadFile(member.FS, name)
		for _, line := range textfile.Lines(data) {
			text, _, _ := strings.Cut(line.Text, "#")
			p := Package{Action: Install, Phase: phase, Element: strings.TrimPrefix(path.Base(name), plainListPrefix)}
			var removed bool
			if p.Name, removed = strings.CutPrefix(strings.TrimSpace(text), "-"); removed {
				p.Action = BuildOnly
			}
			packages = append(packages, p)
		}
	}
	return packages
}
