package unpack

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

const maxNameLength = 4096 // PATH_MAX

func elements(name string) []string {
	return slices.DeleteFunc(strings.Split(name, "/"), func(e string) bool { return e == "" || e == "." })
}

// selectName returns the absolute name that an entry gets in the tree.
func (o Options) selectName(name string) (_ string, selected bool, _ error) {
	if len(name) > maxNameLength {
		return "", false, fmt.Errorf("the name is longer than %d bytes", maxNameLength)
	}
	parts := elements(name)
	if slices.Contains(parts, "..") {
		return "", false, errors.New(`the name holds "..", which could lead out of the tree`)
	}
	for _, pattern := range elements(o.Subdir) {
		if len(parts) == 0 {
			return "", false, nil
		}
		if ok, _ := path.Match(pattern, parts[0]); !ok && pattern != parts[0] {
			return "", false, nil
		}
		parts = parts[1:]
	}
	return "/" + strings.Join(parts, "/"), true, nil
}
