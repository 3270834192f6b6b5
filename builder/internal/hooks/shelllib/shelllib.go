// Package shelllib is $_LIB: the shell functions that elements source.
package shelllib

import (
	"embed"
	"io/fs"
	"os"
)

//go:embed lib
var files embed.FS

// Die is the body of the function die, which hooks also use without sourcing it.
const Die = `local status=$?; echo "$*" >&2; exit $((status ? status : 1))`

// Extract writes the library to dir.
func Extract(dir string) error {
	lib, err := fs.Sub(files, "lib")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, lib); err != nil {
		return err
	}
	return os.WriteFile(dir+"/die", []byte("die() { "+Die+"; }\nexport -f die\n"), 0o644)
}
