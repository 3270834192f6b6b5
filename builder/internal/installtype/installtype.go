// Package installtype reads from a build's variables which way of installing
// an element or source repository is chosen.
package installtype

import (
	"cmp"
	"strings"

	"github.com/ingot/ingot/internal/text/shellquote"
)

// Of returns the type for a name, such as source or package.
func Of(name string, getenv func(string) string) string {
	return cmp.Or(getenv("DIB_INSTALLTYPE_"+shellquote.Name(name)), getenv("DIB_DEFAULT_INSTALLTYPE"), "source")
}

// Chosen reports whether the hooks of a folder NAME-TYPE-install are to run.
// It tries each dash, since both name and type may hold some.
func Chosen(folder string, getenv func(string) string) bool {
	stem, found := strings.CutSuffix(folder, "-install")
	for i, char := range stem {
		if found && char == '-' && Of(stem[:i], getenv) == stem[i+1:] {
			return true
		}
	}
	return false
}
