package elements

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/ingot/ingot/internal/elementfile/pkglist"
	"github.com/ingot/ingot/internal/elementfile/pkgmap"
	"github.com/ingot/ingot/internal/elementfile/svcmap"
)

// checkFunc parses one file, which its messages call file.
type checkFunc func(file string, data []byte) (warnings []string, err error)

// checkDataFiles parses the files that built-in hooks will read, so that a
// mistake in one does not wait for its phase.
func (s *Set) checkDataFiles() []error {
	checkList := func(file string, data []byte) ([]string, error) {
		_, warnings, err := pkglist.Parse(file, data)
		return warnings, err
	}
	var errs []error
	services := svcmap.Map{}
	for _, element := range s.Elements {
		if s.has("package-installs") {
			for _, copy := range append([]Element{element}, element.Shadows...) {
				for _, name := range pkglist.Files {
					errs = append(errs, s.check(copy, name, checkList)...)
				}
			}
		}
		if s.has("pkg-map") {
			errs = append(errs, s.check(element, pkgmap.File, pkgmap.Check)...)
		}
		if s.has("svc-map") {
			errs = append(errs, s.check(element, svcmap.File, services.Add)...)
		}
	}
	return errs
}

func (s *Set) check(element Element, name string, parse checkFunc) []error {
	data, err := fs.ReadFile(element.FS, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return []error{element.fileError(name, err)}
	}
	warnings, err := parse(element.Path(name), data)
	for _, warning := range warnings {
		s.addMistake(Mistake{Kind: BadContent, Element: element, File: name, Err: errors.New(warning)})
	}
	errs := flatten(err)
	for i, err := range errs {
		errs[i] = &Mistake{Kind: BadContent, Element: element, File: name, Err: err}
	}
	return errs
}

// flatten takes errors.Join apart, so that each mistake is counted and listed.
func flatten(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var errs []error
	for _, part := range joined.Unwrap() {
		errs = append(errs, flatten(part)...)
	}
	return errs
}

func (s *Set) has(name string) bool {
	return slices.ContainsFunc(s.Elements, func(e Element) bool { return e.Name == name })
}
