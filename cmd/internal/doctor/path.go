package doctor

import (
	"debug/buildinfo"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"github.com/ingot/ingot/internal/text/shellquote"
)

const builderName = "disk-image-create"

// checkFirstOnPath finds out whether a wrapper that starts the builder by name
// gets Ingot. program is the builder that is installed beside this command.
func checkFirstOnPath(program string) error {
	first, err := exec.LookPath(builderName)
	if err == nil && isIngot(first) {
		return nil
	}
	problem := builderName + " is not on PATH"
	if err == nil {
		problem = first + " comes first on PATH, and is not Ingot's"
	}
	fix := "put Ingot's directory first: export PATH=" + shellquote.Quote(filepath.Dir(program)) + ":$PATH"
	if !isIngot(program) {
		fix = "install Ingot again, since " + program + " has been replaced"
	}
	if venv := filepath.Dir(filepath.Dir(first)); err == nil && exists(filepath.Join(venv, "pyvenv.cfg")) {
		fix = "install Ingot's wheel in that virtualenv (docs/guides/wrappers.md): " +
			shellquote.Quote(filepath.Join(venv, "bin/pip")) + " install --force-reinstall ingot-*.whl"
	}
	return fmt.Errorf("%s; fix: %s", problem, fix)
}

// isIngot reads the program and does not run it, as it may be anything.
func isIngot(path string) bool {
	own, _ := debug.ReadBuildInfo()
	other, err := buildinfo.ReadFile(path)
	return err == nil && own != nil && other.Main.Path == own.Main.Path
}
