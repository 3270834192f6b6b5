package elements

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/ingot/ingot/internal/elementfile/runparts"
)

// Hooks returns what [Hooks] will find for a phase once the set is merged, as
// paths in the tree. It includes the hooks in each folder
// install.d/NAME-TYPE-install whose name chosen accepts.
func (s *Set) Hooks(phase Phase, regex string, chosen func(folder string) bool) ([]string, error) {
	pattern, err := runparts.Pattern(regex)
	if err != nil {
		return nil, err
	}
	dirs := []string{phase.Dir()}
	for _, name := range s.files.paths() {
		if path.Dir(name) == phase.Dir() && isInstallTypeDir(name) && chosen(path.Base(name)) {
			dirs = append(dirs, name)
		}
	}
	byName := map[string]string{}
	for _, dir := range dirs {
		for _, name := range s.files.list(dir, pattern, isExecutable) {
			byName[path.Base(name)] = name
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b string) int { return runparts.Order(path.Base(a), path.Base(b)) }), nil
}

// EnvironmentFiles returns what [EnvironmentFiles] will find once the set is
// merged, as paths in the tree.
func (s *Set) EnvironmentFiles() []string {
	return s.files.list(environmentDir, runparts.EnvironmentName, fs.FileMode.IsRegular)
}

func (t hooksTree) list(dir string, pattern *regexp.Regexp, wanted func(fs.FileMode) bool) []string {
	var names []string
	for name := range t {
		if path.Dir(name) != dir || !pattern.MatchString(path.Base(name)) {
			continue
		}
		if target, found := t.follow(name); found && wanted(t[target].mode) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
