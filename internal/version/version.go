// Package version names this release.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// stamped is set by the Makefile.
var stamped string

const module = "github.com/ingot/ingot"

// String returns the version that make or go install built. In another program
// it is the version of Ingot that the program requires.
func String() string {
	if stamped != "" {
		return strings.TrimPrefix(stamped, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path != module {
				continue
			}
			if version, known := strings.CutPrefix(cmp.Or(m.Replace, m).Version, "v"); known {
				return version
			}
		}
	}
	return "0.0.0-dev"
}
