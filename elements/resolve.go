package elements

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
)

const operatingSystem = "operating-system"

// Set is the elements of one build.
type Set struct {
	// Elements has dependencies before their dependants, and is otherwise in
	// the order of the request. Where files collide, the later element wins.
	Elements []Element
	// Warnings describe likely mistakes that do not stop a build.
	Warnings []string
	// Mistakes are those of the warnings that are about one file.
	Mistakes []Mistake

	files hooksTree
}

// Resolve follows the dependencies of names and checks the files of the
// elements it reaches. It reports every mistake at once, as a
// *multierror.Error. It adds no element of its own, not even base.
func (c *Catalog) Resolve(names []string) (*Set, error) {
	graph := c.walk(names)
	errs := graph.problems()
	// An unknown name may well be the misspelt operating system.
	if len(graph.providers[operatingSystem]) == 0 && len(graph.missing()) == 0 {
		errs = append(errs, fmt.Errorf("no element provides %s: add one, such as debian-minimal", operatingSystem))
	}
	set := &Set{Elements: graph.ordered()}
	errs = append(errs, set.planTree()...)
	errs = append(errs, set.checkDataFiles()...)
	if err := together(errs); err != nil {
		return nil, err
	}
	set.warnOfMistakes()
	return set, nil
}

// Inspect is Resolve for an element outside any build, beside those that every
// build has. It asks for no operating system, passes over unknown names, and
// returns the set whatever mistakes it finds. An error about one file is a *[Mistake].
func (c *Catalog) Inspect(name string, given ...string) (*Set, []error) {
	graph := c.walk(append([]string{name}, given...))
	set := &Set{Elements: graph.ordered()}
	graph.request = graph.request[:1] // The element may replace any of the others.
	errs := slices.Concat(graph.errs, graph.conflicts(), set.planTree(), set.checkDataFiles())
	set.warnOfMistakes()
	return set, errs
}

// Expand returns the elements that Resolve would, but asks for no operating
// system and reads only element-deps and element-provides.
func (c *Catalog) Expand(names []string) ([]Element, error) {
	graph := c.walk(names)
	if err := together(graph.problems()); err != nil {
		return nil, err
	}
	return graph.ordered(), nil
}

// together joins errors so that one reads as itself and several as a list.
func together(errs []error) error {
	all := multierror.Append(nil, errs...)
	all.ErrorFormat = func(errs []error) string {
		if len(errs) == 1 {
			return errs[0].Error()
		}
		return strings.TrimSpace(multierror.ListFormatFunc(errs))
	}
	return all.ErrorOrNil()
}

// graph is what a walk from the requested names has met.
type graph struct {
	catalog   *Catalog
	request   []string
	seen      []string
	visited   map[string]Element
	providers map[string][]string
	neededBy  map[string][]string
	errs      []error
}

// walk goes breadth first, as diskimage-builder does, because the order shows:
// an element met before the one that replaces it still brings its dependencies.
// That order is only defined between depths and between requested names, so
// the names at one depth below one requested name are visited as a group.
func (c *Catalog) walk(names []string) *graph {
	g := &graph{
		catalog:   c,
		visited:   map[string]Element{},
		providers: map[string][]string{},
		neededBy:  map[string][]string{},
	}
	g.request = g.markSeen(names)
	queue := slices.Collect(slices.Chunk(g.request, 1))
	for ; len(queue) > 0; queue = queue[1:] {
		if next := g.visitGroup(queue[0]); len(next) > 0 {
			queue = append(queue, next)
		}
	}
	return g
}

// markSeen returns those of names that are new.
func (g *graph) markSeen(names []string) []string {
	var fresh []string
	for _, name := range names {
		if !slices.Contains(g.seen, name) {
			g.seen = append(g.seen, name)
			fresh = append(fresh, name)
		}
	}
	return fresh
}

// visitGroup returns the dependencies that the group is the first to name.
func (g *graph) visitGroup(names []string) []string {
	var next []string
	for _, element := range providersFirst(g.lookUp(names)) {
		if g.isProvided(element.Name) {
			continue
		}
		g.visited[element.Name] = element
		for _, name := range element.Provides {
			g.providers[name] = append(g.providers[name], element.Name)
		}
		for _, name := range element.Deps {
			g.neededBy[name] = append(g.neededBy[name], element.Name)
		}
		next = append(next, g.markSeen(element.Deps)...)
	}
	return next
}

// lookUp leaves out unknown names, since a provider may yet turn up.
func (g *graph) lookUp(names []string) []Element {
	var found []Element
	for _, name := range slices.Sorted(slices.Values(names)) {
		if len(g.catalog.copies[name]) == 0 || g.isProvided(name) {
			continue
		}
		element, err := g.catalog.Lookup(name)
		if err != nil {
			g.errs = append(g.errs, err)
		}
		found = append(found, element)
	}
	return found
}

// providersFirst moves the elements that another of the group replaces to its end.
func providersFirst(group []Element) []Element {
	var kept, replaced []Element
	for _, element := range group {
		replaces := func(other Element) bool { return slices.Contains(other.Provides, element.Name) }
		if slices.ContainsFunc(group, replaces) {
			replaced = append(replaced, element)
		} else {
			kept = append(kept, element)
		}
	}
	return append(kept, replaced...)
}

func (g *graph) isProvided(name string) bool {
	return len(g.providers[name]) > 0
}

func (g *graph) missing() []string {
	return slices.DeleteFunc(slices.Clone(g.seen), func(name string) bool {
		return len(g.catalog.copies[name]) > 0 || g.isProvided(name)
	})
}

func (g *graph) problems() []error {
	errs := slices.Clone(g.errs)
	for _, name := range g.missing() {
		errs = append(errs, g.catalog.unknown(name, g.neededBy[name]))
	}
	return append(errs, g.conflicts()...)
}

func (g *graph) conflicts() []error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(g.providers)) {
		// A provider that is itself replaced is not in the build, so it is no rival.
		rivals := slices.DeleteFunc(slices.Clone(g.providers[name]), g.isProvided)
		if len(rivals) > 1 {
			errs = append(errs, fmt.Errorf("%s is provided by %s: keep one of them", name, g.describe(rivals)))
		}
		if slices.Contains(g.request, name) {
			fix := "leave one of them out"
			if name == "base" {
				fix = "pass -n to leave base out"
			}
			errs = append(errs, fmt.Errorf("%s was requested but is already provided by %s: %s", name, g.describe(g.providers[name]), fix))
		}
	}
	return errs
}

// describe lists elements, saying how those that were not requested got in.
func (g *graph) describe(names []string) string {
	var parts []string
	for _, name := range names {
		if !slices.Contains(g.request, name) {
			name += " (needed by " + strings.Join(g.neededBy[name], ", ") + ")"
		}
		parts = append(parts, name)
	}
	return strings.Join(parts, " and ")
}

// ordered lists the elements that nothing replaces, each after what it needs.
func (g *graph) ordered() []Element {
	var order []Element
	entered := map[string]bool{}
	var enter func(name string)
	enter = func(name string) {
		if entered[name] {
			return
		}
		entered[name] = true
		element, visited := g.visited[name]
		for _, before := range slices.Concat(element.Deps, g.providers[name]) {
			enter(before)
		}
		if visited && !g.isProvided(name) {
			order = append(order, element)
		}
	}
	for _, name := range g.request {
		enter(name)
	}
	return order
}
