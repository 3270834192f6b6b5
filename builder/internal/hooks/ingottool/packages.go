package ingottool

import (
	"bytes"
	"encoding/json"
	"os"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/elementfile/pkglist"
)

// squashPackageInstalls writes the package entries that apply to this build,
// for package-installs-v2 to read in each phase.
func squashPackageInstalls([]string) error {
	lists, err := packageLists()
	if err != nil {
		return err
	}
	plan, err := pkglist.Squash(lists, os.LookupEnv)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(plan); err != nil {
		return err
	}
	return writeImageFile("/tmp/package-installs.json", &text)
}

// packageLists includes those of overridden elements, as diskimage-builder does.
func packageLists() ([]pkglist.List, error) {
	active, err := buildElements()
	if err != nil {
		return nil, err
	}
	var all []elements.Element
	for _, element := range active {
		all = append(append(all, element), element.Shadows...)
	}
	files, err := readEach(all, pkglist.Files...)
	if err != nil {
		return nil, err
	}
	var lists []pkglist.List
	for _, file := range files {
		entries, _, err := pkglist.Parse(file.path(), file.data)
		if err != nil {
			return nil, err
		}
		name := file.element.Name
		lists = append(lists, pkglist.List{Element: name, InstallType: installType(name), Entries: entries})
	}
	return lists, nil
}
