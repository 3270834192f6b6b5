// Package runparts has dib-run-parts' rules for the files of a folder, which
// hold for a build's hooks and for a node's refresh scripts.
package runparts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

var (
	// ScriptName is what a script is called, unless RUN_PARTS_REGEX says otherwise.
	ScriptName = regexp.MustCompile(`^[0-9A-Za-z_-]+$`)
	// EnvironmentName is what a file of environment.d is called.
	EnvironmentName = regexp.MustCompile(`^[0-9A-Za-z_.-]+$`)

	leadingNumber = regexp.MustCompile(`^-?[0-9]*(\.[0-9]+)?`)
)

// Pattern reads the value of RUN_PARTS_REGEX, which may be empty.
func Pattern(regex string) (*regexp.Regexp, error) {
	if regex == "" {
		return ScriptName, nil
	}
	pattern, err := regexp.Compile(regex)
	if err != nil {
		return nil, fmt.Errorf("RUN_PARTS_REGEX: %w", err)
	}
	return pattern, nil
}

// Order compares names as "sort -n" does: by leading number, for which none
// counts as 0, and then bytewise.
func Order(a, b string) int {
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}

func number(name string) float64 {
	value, _ := strconv.ParseFloat(leadingNumber.FindString(name), 64)
	return value
}

// List returns the wanted names in a folder, bytewise, and follows links to
// learn a mode. A missing folder has none.
func List(dir string, pattern *regexp.Regexp, wanted func(fs.FileMode) bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err == nil && wanted(info.Mode()) && pattern.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
