package pkglist

import (
	"errors"
	"fmt"
	"slices"
)

// List is the entries of one element.
type List struct {
	Element string
	// InstallType is the type chosen for the element.
	InstallType string
	Entries     []Entry
}

// Plan holds a batch for each phase. As JSON it is /tmp/package-installs.json.
type Plan map[string]Batch

// Batch is what one phase installs at its start and removes at its end.
type Batch struct {
	Install   []Item `json:"install"`
	Uninstall []Item `json:"uninstall"`
}

// Item is a package and the element whose pkg-map translates it.
type Item [2]string

// Squash picks the entries that apply under the variables that lookup gives.
// A package that any entry installs for good is not removed in that phase.
func Squash(lists []List, lookup func(variable string) (string, bool)) (Plan, error) {
	type inPhase struct{ phase, name string }
	plan, kept := Plan{}, map[inPhase]bool{}
	var errs []error
	for _, list := range lists {
		for _, entry := range list.Entries {
			applies, err := entry.applies(list.InstallType, lookup)
			errs = append(errs, err)
			if applies {
				plan.add(entry, list.Element)
				if !entry.Uninstall {
					kept[inPhase{entry.Phase, entry.Package}] = true
				}
			}
		}
	}
	for phase, batch := range plan {
		removed := slices.DeleteFunc(batch.Uninstall, func(item Item) bool { return kept[inPhase{phase, item[0]}] })
		plan[phase] = Batch{Install: sorted(batch.Install), Uninstall: sorted(removed)}
	}
	return plan, errors.Join(errs...)
}

func (p Plan) add(entry Entry, element string) {
	batch := p[entry.Phase]
	if entry.Install {
		batch.Install = append(batch.Install, Item{entry.Package, element})
	}
	if entry.Uninstall {
		batch.Uninstall = append(batch.Uninstall, Item{entry.Package, element})
	}
	p[entry.Phase] = batch
}

// sorted never returns nil, which JSON would show as null.
func sorted(items []Item) []Item {
	items = append([]Item{}, items...)
	slices.SortFunc(items, func(a, b Item) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(items)
}

func (e Entry) applies(installType string, lookup func(string) (string, bool)) (bool, error) {
	arch, _ := lookup("ARCH")
	python, _ := lookup("DIB_PYTHON_VERSION")
	if e.InstallType != "" && e.InstallType != installType ||
		len(e.Arch) > 0 && !slices.Contains(e.Arch, arch) || slices.Contains(e.NotArch, arch) ||
		e.PythonVersion != "" && e.PythonVersion != python {
		return false, nil
	}
	holds := true
	for _, when := range e.When {
		value, set := lookup(when.Variable)
		if !set {
			return false, fmt.Errorf("%s: %s depends on %s, which is not set: export it, or give it a default in environment.d",
				when.At, e.Package, when.Variable)
		}
		holds = holds && (value == when.Value) == when.Equal
	}
	return holds, nil
}
