package survey

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	rpmdb "github.com/knqyf263/go-rpmdb/pkg"
	_ "modernc.org/sqlite" // the driver that go-rpmdb opens

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// maxRPMSize is ten times that of a large system's Berkeley DB.
const maxRPMSize = 2 << 30

func (img Image) readRPM(name string) (*Database, error) {
	headers, err := img.rpmHeaders(name)
	if err != nil {
		return nil, fmt.Errorf("/%s: %w", name, err)
	}
	packages, paths := []inventory.Package{}, map[[3]string][]string{}
	for _, h := range headers {
		if h.Name == inventory.RPMKey {
			continue
		}
		p := inventory.Package{Name: h.Name, Arch: h.Arch, Version: h.Version + "-" + h.Release, Source: h.SourceRpm, Module: h.Modularitylabel}
		if h.Epoch != nil {
			p.Version = fmt.Sprint(*h.Epoch, ":", p.Version)
		}
		if h.License != "" {
			p.Licenses = []string{h.License}
		}
		if paths[identity(p)], err = h.InstalledFileNames(); err != nil {
			return nil, fmt.Errorf("/%s: %w", name, err)
		}
		packages = append(packages, p)
	}
	return &Database{inventory.RPM, inventory.SortPackages(packages), func(p inventory.Package) []string { return paths[identity(p)] }}, nil
}

func identity(p inventory.Package) [3]string { return [3]string{p.Name, p.Arch, p.Version} }

// rpmHeaders copies the database out, since the library opens it by its path.
func (img Image) rpmHeaders(name string) (headers []*rpmdb.PackageInfo, err error) {
	dir, err := os.MkdirTemp("", "ingot-rpmdb-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	copied := filepath.Join(dir, "db")
	if err := img.copyOut(name, copied); err != nil {
		return nil, err
	}
	if log, err := img.Stat(name + "-wal"); err == nil && log.Size() > 0 {
		if err := errors.Join(img.copyOut(name+"-wal", copied+"-wal"), checkpoint(copied)); err != nil {
			return nil, err
		}
	}
	// The library indexes by what the headers say, unchecked.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a package's header is damaged: %v", cause)
		}
	}()
	db, err := rpmdb.Open(copied)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.ListPackages()
}

// checkpoint moves the last transactions from SQLite's log, which go-rpmdb
// does not read, into the database.
func checkpoint(path string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return errors.Join(err, db.Close())
}

func (img Image) copyOut(name, path string) error {
	source, err := img.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	if info, err := source.Stat(); err == nil && info.Size() > maxRPMSize {
		return errors.New("it is larger than 2 GiB")
	}
	target, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
