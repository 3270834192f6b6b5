// Package survey says what is installed in an image, from its own files alone,
// and how two images or builds differ.
package survey

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/read/imagefs"
)

// maxDatabaseSize is many times that of a large system's list of packages.
const maxDatabaseSize = 256 << 20

// Image is an open image.
type Image struct{ *imagefs.Image }

// Open opens an image. warn is told of each part that is left out.
func Open(path string, warn func(string)) (Image, error) {
	files, err := imagefs.Open(path, imagefs.Options{Warn: func(message string) { warn(path + ": " + message) }})
	return Image{files}, err
}

// Name turns an absolute path that is clean into a name for io/fs.
func Name(path string) string {
	if path == "/" {
		return "."
	}
	return strings.TrimPrefix(path, "/")
}

// read is an inventory.ReadFile.
func (img Image) read(path string) ([]byte, error) {
	if info, err := img.Stat(Name(path)); err == nil && info.Size() > maxDatabaseSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxDatabaseSize>>20)
	}
	return fs.ReadFile(img, Name(path))
}

// Files lists every file, with or without the hash of its content.
func (img Image) Files(hash bool) ([]inventory.File, error) {
	lister := &inventory.Lister{Hash: hash}
	err := img.Walk(lister)
	return lister.Files(), err
}

// Describe returns the parts of a record that an SBOM is made from.
func (img Image) Describe() (*buildrecord.Record, error) {
	files, err := img.Files(false)
	if err != nil {
		return nil, err
	}
	db, err := img.Database()
	if err != nil {
		return nil, err
	}
	if db.Manager == inventory.Dpkg {
		inventory.AddDpkgLicenses(db.Packages, img.read)
	}
	regular := func(yield func(string) bool) {
		for _, f := range files {
			if f.IsRegular() && !yield(f.RawPath()) {
				return
			}
		}
	}
	return &buildrecord.Record{
		Image:    buildrecord.Image{Distribution: inventory.ReadDistribution(img.read), PackageManager: db.Manager},
		Packages: db.Packages, Extras: inventory.FindExtras(regular, img.read),
	}, nil
}
