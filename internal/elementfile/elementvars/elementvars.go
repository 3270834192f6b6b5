// Package elementvars tells shell code which elements a build has, and where.
package elementvars

import (
	"cmp"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/shellquote"
)

// Description is a set of elements in upstream's three forms.
type Description struct {
	Names string // IMAGE_ELEMENT
	YAML  string // IMAGE_ELEMENT_YAML
	// ArrayFunction is the body of get_image_element_array.
	ArrayFunction string
}

// Element is a name with its folder, which is empty for a built-in element.
type Element struct{ Name, Dir string }

// Describe takes built-in elements to be extracted in libraryDir.
func Describe(set []Element, libraryDir string) (Description, error) {
	var names, entries []string
	dirs := map[string]string{}
	for _, element := range set {
		dir := cmp.Or(element.Dir, filepath.Join(libraryDir, element.Name))
		names, dirs[element.Name] = append(names, element.Name), dir
		entries = append(entries, "["+shellquote.Quote(element.Name)+"]="+shellquote.Quote(dir))
	}
	text, err := yaml.Marshal(dirs)
	return Description{
		Names:         strings.Join(names, " "),
		YAML:          string(text),
		ArrayFunction: "echo " + shellquote.Quote(strings.Join(entries, " ")),
	}, err
}
