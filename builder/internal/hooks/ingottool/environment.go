package ingottool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/ingot/ingot/builder/internal/installtype"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/text/shellquote"
)

// required returns a variable that the builder or an environment file sets.
func required(name string) (string, error) {
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("%s is not set: this command works only in a host-side hook", name)
	}
	return value, nil
}

// override reads a per-name variable such as DIB_REPOREF_python_novaclient.
func override(prefix, name string) string {
	return os.Getenv(prefix + shellquote.Name(name))
}

// installType is the way to install an element or source repository.
func installType(name string) string {
	return installtype.Of(name, os.Getenv)
}

// buildElements returns the elements of the running build, in their order.
func buildElements() ([]elements.Element, error) {
	names, err := required("IMAGE_ELEMENT")
	if err != nil {
		return nil, err
	}
	catalog, err := elements.Open(os.Getenv("ELEMENTS_PATH"))
	if err != nil {
		return nil, err
	}
	var found []elements.Element
	for name := range strings.FieldsSeq(names) {
		element, err := catalog.Lookup(name)
		if err != nil {
			return nil, err
		}
		found = append(found, element)
	}
	return found, nil
}

// elementFile is a file of an element, and its content.
type elementFile struct {
	element elements.Element
	name    string
	data    []byte
}

func (f elementFile) path() string { return f.element.Path(f.name) }

// readEach reads the files that match the patterns in each element.
func readEach(from []elements.Element, patterns ...string) ([]elementFile, error) {
	var files []elementFile
	for _, element := range from {
		for _, pattern := range patterns {
			names, err := fs.Glob(element.FS, pattern)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				data, err := fs.ReadFile(element.FS, name)
				if err != nil {
					return nil, fmt.Errorf("read %s: %w", element.Path(name), errors.Unwrap(err))
				}
				files = append(files, elementFile{element: element, name: name, data: data})
			}
		}
	}
	return files, nil
}

// buildFiles reads the files that match pattern in each element of the build.
func buildFiles(pattern string) ([]elementFile, error) {
	all, err := buildElements()
	if err != nil {
		return nil, err
	}
	return readEach(all, pattern)
}
