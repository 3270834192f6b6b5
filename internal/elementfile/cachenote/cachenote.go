// Package cachenote reads the comments by which a hook tells the step cache
// about its inputs, such as "# cache: never".
package cachenote

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Notes is what the comments of one hook say.
type Notes struct {
	// Never has the hook run in every build.
	Never bool
	// Always says that a date or random data from an earlier build will do.
	Always bool
	// Index says that any change of a package index matters, also of packages that the hook does not name.
	Index bool
	// Variables, unless it is nil, has patterns for all the variables that the
	// hook reads besides those it names.
	Variables []string
	// Files, unless it is nil, lists all that the hook reads of the host. A hook
	// on the host thereby promises to change only the image.
	Files []string

	// The rest is heeded only in built-in hooks.

	// Ask has a hook on the host print, for --print-key, all that it would take
	// from there. It promises to change only the image.
	Ask bool
	// Copies says that the hook does not run what it opens.
	Copies bool
	// Ignored has patterns for files of the image that cannot matter, !PATH for
	// an exception, and $NAME for a variable that leaves no trace in the image.
	Ignored []string
}

var note = regexp.MustCompile(`(?im)^[ \t]*#[ \t]*cache:[ \t]*([a-z]+)\b(.*)$`)

// Read returns a script's notes. Other comments that start so are prose.
func Read(script string) (notes Notes, err error) {
	for _, match := range note.FindAllStringSubmatch(script, -1) {
		words := strings.FieldsFunc(match[2], func(r rune) bool { return strings.ContainsRune(" \t\r,", r) })
		switch strings.ToLower(match[1]) {
		case "never":
			notes.Never = true
		case "always":
			notes.Always = true
		case "index":
			notes.Index = true
		case "variables":
			notes.Variables = append(append([]string{}, notes.Variables...), words...)
			for i, pattern := range notes.Variables {
				notes.Variables[i] = strings.Trim(pattern, "${}")
			}
			err = CheckPatterns(notes.Variables)
		case "files":
			notes.Files = append(append([]string{}, notes.Files...), words...)
		case "ask":
			notes.Ask = true
		case "copies":
			notes.Copies = true
		case "ignore":
			notes.Ignored = append(notes.Ignored, words...)
		}
	}
	return notes, err
}

var variablePattern = regexp.MustCompile(`^[\w*?]+$`)

// CheckPatterns refuses what is neither a variable's name, nor one with * or ? in it.
func CheckPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !variablePattern.MatchString(pattern) {
			return fmt.Errorf("%q is not the name of a variable; write names such as JOB_ID, or patterns such as MY_CI_*", pattern)
		}
	}
	return nil
}

// Matches reports whether a variable's name fits any of the patterns.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
