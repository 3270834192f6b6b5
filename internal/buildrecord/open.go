package buildrecord

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
)

// Find returns the record of the build that name stands for: its NAME, its
// NAME.d, or the record's file there.
func Find(name string) (*Record, error) {
	switch {
	case filepath.Base(name) == RecordName:
		return Read(filepath.Dir(name))
	case holdsRecord(name), filepath.Ext(filepath.Clean(name)) == DirSuffix && !holdsRecord(name+DirSuffix):
		return Read(name)
	}
	return Read(filepath.Clean(name) + DirSuffix)
}

func holdsRecord(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, RecordName))
	return err == nil
}

// PathOf returns where an output lies, even if it has been renamed together
// with the record's folder.
func (r *Record) PathOf(output Output) string {
	return strings.TrimSuffix(filepath.Clean(r.Dir), DirSuffix) + filepath.Ext(output.File)
}

// Matches reports whether the file at path has the output's hash.
func (o Output) Matches(path string) bool {
	digest, err := download.Sum(path)
	return err == nil && digest == "sha256:"+o.SHA256
}
