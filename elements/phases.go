package elements

import (
	"io/fs"
	"slices"

	"github.com/ingot/ingot/internal/elementfile/runparts"
)

// Phase is one stage of a build.
type Phase struct {
	// Name is the phase's folder without ".d", as break= spells it.
	Name string
	// InChroot is set if the hooks run inside the image, not on the host.
	InChroot bool
}

// Dir is the name of the folder that holds the phase's hooks.
func (p Phase) Dir() string { return p.Name + ".d" }

// Phases lists the phases of a disk image build in the order they run.
var Phases = []Phase{
	{Name: "root"},
	{Name: "extra-data"},
	{Name: "pre-install", InChroot: true},
	{Name: "install", InChroot: true},
	{Name: "post-install", InChroot: true},
	{Name: "post-root"},
	{Name: "block-device"},
	{Name: "pre-finalise"},
	{Name: "finalise", InChroot: true},
	{Name: "cleanup"},
}

const environmentDir = "environment.d"

func isPhaseDir(name string) bool {
	return slices.ContainsFunc(Phases, func(p Phase) bool { return p.Dir() == name })
}

// Hooks returns the names of the hooks in a phase's folder in the order they
// run: by leading number, then bytewise. A hook is an executable file, or a
// link to one, whose name matches regex (RUN_PARTS_REGEX; empty for the usual
// letters, digits, _ and -). A missing folder has none.
func Hooks(dir, regex string) ([]string, error) {
	pattern, err := runparts.Pattern(regex)
	if err != nil {
		return nil, err
	}
	names, err := runparts.List(dir, pattern, isExecutable)
	slices.SortFunc(names, runparts.Order)
	return names, err
}

// EnvironmentFiles returns the names of the files in an environment.d folder
// in the order they are sourced, which is bytewise. A missing folder has none.
func EnvironmentFiles(dir string) ([]string, error) {
	return runparts.List(dir, runparts.EnvironmentName, fs.FileMode.IsRegular)
}

func isExecutable(mode fs.FileMode) bool {
	return mode.IsRegular() && mode&0o111 != 0
}
