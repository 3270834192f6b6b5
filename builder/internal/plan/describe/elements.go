package describe

import (
	"slices"

	"github.com/ingot/ingot/elements"
)

// OfElements says why each member is in the set. named is what the user asked
// for, and requested is that with the builder's defaults.
func OfElements(catalog *elements.Catalog, members []elements.Element, named, requested []string) []Element {
	var described []Element
	for _, member := range members {
		e := Element{
			Name: member.Name, Dir: member.Dir, Requested: slices.Contains(named, member.Name),
			NeededBy: []Need{}, Provides: append([]string{}, member.Provides...),
		}
		e.Default = !e.Requested && slices.Contains(requested, member.Name)
		for _, other := range members {
			e.NeededBy = append(e.NeededBy, needs(other, member, "")...)
		}
		if len(e.NeededBy) == 0 && !e.Requested && !e.Default {
			e.NeededBy = needsOfReplaced(catalog, members, member)
		}
		described = append(described, e)
	}
	return described
}

func needs(needer, needed elements.Element, replacedBy string) []Need {
	var found []Need
	for _, name := range needer.Deps {
		if name == needed.Name {
			found = append(found, Need{Element: needer.Name, ReplacedBy: replacedBy})
		} else if slices.Contains(needed.Provides, name) && needer.Name != needed.Name {
			found = append(found, Need{Element: needer.Name, As: name, ReplacedBy: replacedBy})
		}
	}
	return found
}

// needsOfReplaced explains an element that stays although what brought it has gone.
func needsOfReplaced(catalog *elements.Catalog, members []elements.Element, needed elements.Element) []Need {
	found := []Need{}
	for _, provider := range members {
		for _, name := range provider.Provides {
			if replaced, err := catalog.Lookup(name); err == nil {
				found = append(found, needs(replaced, needed, provider.Name)...)
			}
		}
	}
	return found
}
