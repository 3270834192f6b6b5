package ingottool

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/elementfile/pkglist"
)

// squashPackageInstalls writes the package entries that apply to this build,
// for package-installs-v2 to read in each phase. A second file has only those
// of the built-in elements.
func squashPackageInstalls([]string) error {
	all, builtIn, err := packageLists()
	if err != nil {
		return err
	}
	if err := writePackagePlan("/tmp/package-installs.json", all); err != nil {
		return err
	}
	return writePackagePlan("/tmp/built-in-package-installs.json", builtIn)
}

func writePackagePlan(name string, lists []pkglist.List) error {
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
	return writeImageFile(name, &text)
}

// packageLists includes those of overridden elements, as diskimage-builder does.
func packageLists() (lists, builtIn []pkglist.List, _ error) {
	active, err := buildElements()
	if err != nil {
		return nil, nil, err
	}
	var all []elements.Element
	for _, element := range active {
		all = append(append(all, element), element.Shadows...)
	}
	files, err := readEach(all, pkglist.Files...)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range files {
		entries, _, err := pkglist.Parse(file.path(), file.data)
		if err != nil {
			return nil, nil, err
		}
		name := file.element.Name
		list := pkglist.List{Element: name, InstallType: installType(name), Entries: entries}
		lists = append(lists, list)
		if file.element.Dir == "" || filepath.Dir(file.element.Dir) == libraryDir() {
			builtIn = append(builtIn, list)
		}
	}
	return lists, builtIn, nil
}

// libraryDir is where the builder has put the built-in elements.
func libraryDir() string {
	dirs := filepath.SplitList(os.Getenv("ELEMENTS_PATH"))
	if len(dirs) == 0 {
		return ""
	}
	return dirs[len(dirs)-1]
}
