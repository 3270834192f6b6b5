package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/builder"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/golden"
)

// plan is the part of the JSON plan that is the same on every host.
type plan struct {
	Distro, Release string
	Elements        []struct{ Name string }
	Environment     []hook
	Phases          []struct{ Hooks []hook }
	Packages        []struct {
		Name, Action, Phase string
		If                  []string
	}
	Layout struct {
		Table   string
		Volumes []struct {
			Name, Kind, Size, Content, Label string
			MountPoint                       string `json:"mount_point"`
		}
	}
	Warnings []string
}

type hook struct{ Path, Element string }

// fact is one item of a plan. Those of one kind are printed on one line.
type fact struct{ kind, item string }

func planFacts(t *testing.T, names ...string) ([]fact, error) {
	var text bytes.Buffer
	options := builder.Options{Elements: names, Arch: "amd64", Env: []string{"HOME=/nonexistent"}}
	if _, err := builder.WritePlan(&text, options, "json"); err != nil {
		return nil, err
	}
	var p plan
	if err := json.Unmarshal(text.Bytes(), &p); err != nil {
		t.Fatal(err)
	}
	facts := []fact{{"system", p.Distro + "/" + p.Release}, {"table", p.Layout.Table}}
	for _, v := range p.Layout.Volumes {
		facts = append(facts, fact{"volumes", strings.Join([]string{v.Name, v.Kind, v.Size, v.Content, v.Label, v.MountPoint}, ",")})
	}
	for _, element := range p.Elements {
		facts = append(facts, fact{"elements", element.Name})
	}
	hooks := p.Environment
	for _, phase := range p.Phases {
		hooks = append(hooks, phase.Hooks...)
	}
	for _, hook := range hooks {
		phase, name, _ := strings.Cut(hook.Path, "/")
		facts = append(facts, fact{phase, name})
	}
	for _, pkg := range p.Packages {
		facts = append(facts, fact{pkg.Action + " in " + pkg.Phase, strings.Join(append([]string{pkg.Name}, pkg.If...), "?")})
	}
	for _, warning := range p.Warnings {
		if !strings.Contains(warning, "this host") {
			facts = append(facts, fact{"warning", warning})
		}
	}
	return facts, nil
}

func without(facts, others []fact) []fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return slices.Contains(others, f) })
}

// changes returns what a plan adds to another, and with a minus what it drops.
func changes(from, to []fact) []fact {
	changed := without(to, from)
	for _, dropped := range without(from, to) {
		changed = append(changed, fact{dropped.kind, "-" + dropped.item})
	}
	return changed
}

func printFacts(out *strings.Builder, prefix string, facts []fact) {
	var kinds []string
	items := map[string][]string{}
	for _, f := range facts {
		if items[f.kind] == nil {
			kinds = append(kinds, f.kind)
		}
		items[f.kind] = append(items[f.kind], f.item)
	}
	for _, kind := range kinds {
		fmt.Fprintf(out, "  %s%s: %s\n", prefix, kind, strings.Join(items[kind], " "))
	}
}

// A distribution's plan is kept whole. Of any other element, the file has what
// it changes in the plans of Debian and Fedora.
func TestGoldenPlans(t *testing.T) {
	catalog, err := elements.Open("")
	if err != nil {
		t.Fatal(err)
	}
	mustPlan := func(name string) []fact {
		facts, err := planFacts(t, name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return facts
	}
	debian, fedora := mustPlan("debian-minimal"), mustPlan("fedora")
	on := func(distribution string, base []fact, name string) []fact {
		facts, err := planFacts(t, distribution, name)
		if err != nil {
			return []fact{{"refused", strings.Join(strings.Fields(err.Error()), " ")}}
		}
		return changes(base, facts)
	}
	var out strings.Builder
	for _, name := range catalog.Names() {
		fmt.Fprintf(&out, "\n%s\n", name)
		if alone, err := planFacts(t, name); err == nil {
			printFacts(&out, "", alone)
			continue
		}
		onDebian, onFedora := on("debian-minimal", debian, name), on("fedora", fedora, name)
		onlyDebian := without(onDebian, onFedora)
		printFacts(&out, "+ ", without(onDebian, onlyDebian))
		printFacts(&out, "debian-minimal + ", onlyDebian)
		printFacts(&out, "fedora + ", without(onFedora, onDebian))
	}
	golden.Check(t, "testdata/plans.txt", "Written by make generate.\n"+out.String())
}
