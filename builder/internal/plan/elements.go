package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/plan/ignored"
	"github.com/ingot/ingot/builder/internal/plan/misspelt"
	"github.com/ingot/ingot/elements"
)

func (p *planner) resolveElements() {
	p.named = strings.Fields(p.Call.Env["IMAGE_ELEMENT"] + " " + strings.Join(p.request.Elements, " "))
	if len(p.named) == 0 && p.existing == nil {
		p.problem(errors.New("no element is named; give at least a distribution, such as debian-minimal"))
		return
	}
	var err error
	if p.catalog, err = elements.Open(p.Call.Env["ELEMENTS_PATH"]); err != nil {
		p.problem(err)
		return
	}
	p.ElementDirs, p.Requested = p.catalog.Dirs(), p.withImplied(slices.Clone(p.named))
	p.Set, err = p.catalog.Resolve(p.Requested)
	p.problem(err)
	if p.Set != nil {
		p.warn(p.Set.Warnings...)
		p.warn(misspelt.Warnings(p.Call.Env, p.Set.Elements, ignored.Knows)...)
		p.warnOfIgnoredVariables()
	}
}

// withImplied adds the elements that a build gets without naming them.
func (p *planner) withImplied(names []string) []string {
	isLayout := func(name string) bool {
		element, _ := p.catalog.Lookup(name)
		return strings.HasPrefix(name, "block-device-") || slices.Contains(element.Provides, "block-device")
	}
	if slices.Contains(names, "vm") && !slices.ContainsFunc(names, isLayout) {
		element := "block-device-mbr"
		if p.Arch == "arm64" {
			element = "block-device-efi"
		}
		names = append(names, element)
	}
	if p.existing != nil {
		return append(p.existingElements(), names...)
	}
	if p.setting(switchText(p.request.SkipBase), "SKIP_BASE", "") != "1" {
		names = slices.Insert(names, 0, "base")
	}
	if p.request.Ramdisk {
		return slices.Insert(names, 0, p.setting(p.request.RamdiskElement, "RAMDISK_ELEMENT", "ramdisk"))
	}
	p.setting(p.request.RamdiskElement, "RAMDISK_ELEMENT", "")
	return names
}
