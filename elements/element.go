// Package elements finds elements, works out which of them a build needs, and
// merges them into the one tree of hooks that the build runs.
//
// A [Catalog] is every element on ELEMENTS_PATH followed by the built-in
// library. Resolving names against it gives a [Set]: plain data, made without
// side effects, in which every mistake that can be seen in the files has been
// reported. Only [Set.Merge] and [ExtractLibrary] write anything.
package elements

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Element is one folder of hooks and data.
type Element struct {
	Name string
	// Dir is the folder's real path. It is empty for a built-in element.
	Dir string
	// FS holds the element's files, wherever they are.
	FS fs.FS
	// Deps and Provides are the names in element-deps and element-provides.
	Deps, Provides []string
	// Shadows are the elements of this name further down the search path.
	Shadows []Element
}

// Path names one of the element's files for a message.
func (e Element) Path(name string) string {
	if e.Dir == "" {
		return path.Join("<built-in>", e.Name, name)
	}
	return filepath.Join(e.Dir, name)
}

// load fills in Deps and Provides.
func (e *Element) load() (err error) {
	if e.Deps, err = e.readNames("element-deps"); err != nil {
		return err
	}
	e.Provides, err = e.readNames("element-provides")
	return err
}

func (e Element) readNames(file string) ([]string, error) {
	data, err := fs.ReadFile(e.FS, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, e.fileError(file, err)
	}
	var names []string
	for _, line := range textfile.Lines(data) {
		if !slices.Contains(names, line.Text) {
			names = append(names, line.Text)
		}
	}
	return names, nil
}

// fileError puts the file's full path on err, in place of the relative one
// that fs.FS reports.
func (e Element) fileError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Mistake{Kind: Unreadable, Element: e, File: name, Err: fmt.Errorf("%s: %w", e.Path(name), err)}
}

func hasShebang(data []byte) bool {
	return bytes.HasPrefix(data, []byte("#!"))
}
