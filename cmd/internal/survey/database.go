package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Database is what an image's package manager knows.
type Database struct {
	// Manager is empty if the image has neither dpkg nor rpm.
	Manager  inventory.Manager
	Packages []inventory.Package
	// paths returns a package's files, as its manager spells them.
	paths func(inventory.Package) []string
}

// Database reads dpkg's or rpm's database.
func (img Image) Database() (*Database, error) {
	db, err := img.findDatabase()
	if err != nil {
		return nil, fmt.Errorf("%s: list its packages: %w", img.Path, err)
	}
	return db, nil
}

func (img Image) findDatabase() (*Database, error) {
	switch status, err := img.read(inventory.DpkgStatus); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case len(status) > 0:
		packages, err := inventory.ParseDpkgStatus(status)
		return &Database{inventory.Dpkg, packages, img.dpkgPaths}, err
	}
	for _, dir := range inventory.RPMDatabases {
		for _, file := range inventory.RPMFiles {
			if name := Name(dir + "/" + file); img.has(name) {
				return img.readRPM(name)
			}
		}
	}
	return &Database{Packages: []inventory.Package{}}, nil
}

func (img Image) has(name string) bool {
	_, err := img.Stat(name)
	return err == nil
}

func (img Image) dpkgPaths(p inventory.Package) []string {
	for _, name := range []string{p.Name + ":" + p.Arch, p.Name} {
		if list, err := img.read("/var/lib/dpkg/info/" + name + ".list"); err == nil {
			return strings.Split(string(list), "\n")
		}
	}
	return nil
}

// Owners maps paths, spelt as in inventory.File, to the names of their
// packages. A directory that several packages share has the empty name.
func (img Image) Owners(db *Database) map[string]string {
	owners, realDirs := map[string]string{}, map[string]string{}
	for _, p := range db.Packages {
		for _, listed := range db.paths(p) {
			// Packages still list /bin/sh where /bin is a link to /usr/bin.
			dir, base := path.Split(listed)
			if _, known := realDirs[dir]; !known {
				realDirs[dir], _ = img.RealPath(dir)
			}
			name := inventory.Printable(path.Join(realDirs[dir], base))
			if other, listed := owners[name]; listed && other != p.Name {
				owners[name] = ""
			} else {
				owners[name] = p.Name
			}
		}
	}
	return owners
}
