// Package target finds the elements that the words of a command line mean.
package target

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/elements"
)

// Target is an element, with the catalog in which its dependencies are found.
type Target struct {
	elements.Element
	Catalog *elements.Catalog
}

// Find takes each word for an element's name, its folder, a file in it, or a
// folder of elements. With no word it looks in the current folder, and then on
// elementsPath. The folders that words lead to are searched before that path.
func Find(words []string, elementsPath string) ([]Target, error) {
	given, err := elements.Open(elementsPath)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		if words = given.Dirs(); len(elementsAt(".")) > 0 || len(words) == 0 {
			words = []string{"."}
		}
	}
	var names, dirs []string
	for _, word := range words {
		element, unknown := given.Lookup(word)
		_, absent := os.Stat(word)
		switch found := elementsAt(word); {
		case unknown == nil && (element.Dir != "" || len(found) == 0):
			names = append(names, word)
		case len(found) > 0:
			dirs = append(dirs, found...)
		case absent == nil:
			return nil, fmt.Errorf("%s is neither an element nor a folder of elements; name one, or make one with: ingot new NAME", absolute(word))
		case strings.Contains(word, "/"):
			return nil, absent
		default:
			return nil, unknown
		}
	}
	return open(names, dirs, given.Dirs())
}

func open(names, dirs, searchPath []string) ([]Target, error) {
	var parents []string
	for _, dir := range dirs {
		parents = append(parents, filepath.Dir(dir))
	}
	var targets []Target
	catalogs := map[string]*elements.Catalog{}
	add := func(name string, path []string) (err error) {
		var distinct []string
		for _, dir := range path {
			if !slices.Contains(distinct, dir) {
				distinct = append(distinct, dir)
			}
		}
		key := strings.Join(distinct, ":")
		if catalogs[key] == nil {
			if catalogs[key], err = elements.Open(key); err != nil {
				return err
			}
		}
		element, err := catalogs[key].Lookup(name)
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.Path("") == element.Path("") }) {
			targets = append(targets, Target{element, catalogs[key]})
		}
		return err
	}
	for _, name := range names {
		if err := add(name, slices.Concat(searchPath, parents)); err != nil {
			return nil, err
		}
	}
	for _, dir := range dirs {
		if strings.Contains(filepath.Dir(dir), ":") {
			return nil, fmt.Errorf("%s cannot be on ELEMENTS_PATH, since it has a colon; rename it", filepath.Dir(dir))
		}
		if err := add(filepath.Base(dir), slices.Concat([]string{filepath.Dir(dir)}, parents, searchPath)); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

func absolute(path string) string {
	path, _ = filepath.Abs(path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// elementsAt returns the real folders of the elements that a path means.
func elementsAt(path string) []string {
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	path = absolute(path)
	if isElement(path) {
		return []string{path}
	}
	for _, dir := range []string{path, filepath.Join(path, "elements")} {
		if children := folders(dir); slices.ContainsFunc(children, isElement) {
			return children
		}
	}
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if isElement(dir) {
			return []string{dir}
		}
	}
	if slices.ContainsFunc(folders(path), looksLikePayload) {
		return []string{path}
	}
	return nil
}

func folders(dir string) []string {
	var found []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := absolute(filepath.Join(dir, entry.Name()))
		if info, err := os.Stat(path); err == nil && info.IsDir() && entry.Name()[0] != '.' && entry.Name() != "__pycache__" {
			found = append(found, path)
		}
	}
	return found
}

var markerFiles = []string{
	"element-deps", "element-provides", "package-installs.yaml", "package-installs.json", "pkg-map", "svc-map", "block-device-default.yaml",
}

// isElement goes by names that nothing but an element has.
func isElement(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		if !entry.IsDir() && (slices.Contains(markerFiles, name) || strings.HasPrefix(name, "source-repository-")) {
			return true
		}
		isPhase := func(phase elements.Phase) bool { return phase.Dir() == name }
		return name == "environment.d" || name == "test-elements" || slices.ContainsFunc(elements.Phases, isPhase)
	})
}

// looksLikePayload finds an element that has only files to install, or a misspelt phase.
func looksLikePayload(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasSuffix(name, ".d") || slices.Contains([]string{"static", "init-scripts", "os-apply-config", "os-refresh-config"}, name)
}

// TestsDir is the folder of an element that holds its test elements.
const TestsDir = "test-elements"

// Tests returns the element's test elements. Their catalog has each other first.
func (t Target) Tests() ([]Target, error) {
	if t.Dir == "" {
		return nil, nil
	}
	return open(nil, folders(filepath.Join(t.Dir, TestsDir)), t.Catalog.Dirs())
}
