package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Build is what a user named: an image, a record, or an image beside its record.
type Build struct {
	path   string // of the image, if there is one
	record *buildrecord.Record
	// onlyRecord is set if the user named the record, or its outputs are gone.
	onlyRecord bool
	// matches reports whether the record has the image's hash.
	matches func() bool

	warn  func(string)
	image Image
}

// FindBuild takes an image, a build's NAME, its NAME.d, or the record there.
func FindBuild(name string, warn func(string)) (*Build, error) {
	b := &Build{warn: warn, matches: func() bool { return false }}
	if isImage(name) {
		b.path = name
		if r, output, err := buildrecord.ForFile(name); err == nil {
			b.record, b.matches = r, sync.OnceValue(func() bool { return output.Matches(name) })
		}
		return b, nil
	}
	r, err := buildrecord.Find(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no record, and is no image: %w; give an image's file, or a build's NAME or NAME.d", name, err)
	}
	if err != nil {
		return nil, err
	}
	b.record, b.onlyRecord = r, true
	if i := slices.IndexFunc(r.Outputs, func(o buildrecord.Output) bool { return holdsFiles(o) && isImage(r.PathOf(o)) }); i >= 0 {
		b.path = r.PathOf(r.Outputs[i])
		b.matches = sync.OnceValue(func() bool { return r.Outputs[i].Matches(b.path) })
		b.onlyRecord = filepath.Clean(name)+buildrecord.DirSuffix != r.Dir
	}
	return b, nil
}

func holdsFiles(o buildrecord.Output) bool { return o.Type != "kernel" && o.Type != "ramdisk" }

func isImage(path string) bool {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		_, err = os.Stat(filepath.Join(path, oci.ImageLayoutFile))
	}
	return err == nil && filepath.Base(path) != buildrecord.RecordName
}

// Close closes the image, if it was opened.
func (b *Build) Close() {
	if b.image.Image != nil {
		b.image.Close()
	}
}

// Record returns the build's record, or nil if there is none that can be trusted.
func (b *Build) Record() *buildrecord.Record {
	if b.onlyRecord || b.matches() {
		return b.record
	}
	return nil
}

// Image opens the build's image.
func (b *Build) Image() (_ Image, err error) {
	if b.onlyRecord && !b.matches() {
		return Image{}, fmt.Errorf("the image that %s describes is not beside it", b.record.Dir)
	}
	if b.image.Image == nil {
		b.image, err = Open(b.path, b.warn)
	}
	return b.image, err
}

// contents reads the image, unless the record is preferred or is all there is.
func (b *Build) contents(preferRecord bool) (*inventory.Contents, error) {
	if b.onlyRecord || preferRecord {
		return b.record.Contents()
	}
	img, err := b.Image()
	if err != nil && b.matches() { // a format that Ingot writes but does not read
		return b.record.Contents()
	}
	if err != nil {
		return nil, err
	}
	c := &inventory.Contents{}
	if c.Files, err = img.Files(true); err != nil {
		return nil, err
	}
	if db, err := img.Database(); err == nil {
		c.Packages = db.Packages
	} else {
		b.warn(err.Error())
	}
	return c, nil
}

// owners is empty unless the image and its packages can be read.
func (b *Build) owners() map[string]string {
	img, err := b.Image()
	if err != nil {
		return nil
	}
	db, err := img.Database()
	if err != nil {
		return nil
	}
	return img.Owners(db)
}
