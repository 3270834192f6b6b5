package inventory

import (
	"archive/tar"
	"io"
	"path"
	"strings"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/read/unpack"
)

var typeOfFlag = map[byte]tree.Type{
	tar.TypeDir: tree.Directory, tar.TypeSymlink: tree.Symlink,
	tar.TypeChar: tree.CharDevice, tar.TypeBlock: tree.BlockDevice, tar.TypeFifo: tree.FIFO,
}

// Contents is what is compared of an image.
type Contents struct {
	// Packages is nil if they cannot be told.
	Packages []Package
	Files    []File
}

// Lister is an unpack.Sink that lists what it is given.
type Lister struct {
	// Hash has the content of each file read.
	Hash  bool
	files []File
}

// Add notes one file.
func (l *Lister) Add(h *tar.Header, content io.Reader) (err error) {
	file := Describe(h)
	if l.Hash && h.Typeflag == tar.TypeReg {
		var sums digests
		sums, err = hashContent(content, h.Size)
		sums.addTo(&file)
	}
	l.files = append(l.files, file)
	return err
}

// Files returns the list. Further names of a file have all that is known of
// its first.
func (l *Lister) Files() []File {
	first := map[string]*File{}
	for _, f := range l.files {
		if f.HardLink != "" {
			first[f.HardLink] = nil
		}
	}
	for i, f := range l.files {
		if _, wanted := first[f.Path]; wanted {
			first[f.Path] = &l.files[i]
		} else if original := first[f.HardLink]; original != nil {
			l.files[i] = *original
			l.files[i].Path, l.files[i].HardLink = f.Path, f.HardLink
		}
	}
	return l.files
}

// Describe returns all that a header says of a file.
func Describe(h *tar.Header) File {
	e := &tree.Entry{
		Path: path.Join("/", h.Name), Type: typeOfFlag[h.Typeflag], Mode: uint32(h.Mode & 0o7777),
		UID: uint32(h.Uid), GID: uint32(h.Gid), Size: h.Size, ModTime: h.ModTime,
		Target: h.Linkname, Major: uint32(h.Devmajor), Minor: uint32(h.Devminor),
	}
	if h.Typeflag == tar.TypeLink {
		e.Target, e.HardLink = "", path.Join("/", h.Linkname)
	}
	for key, value := range h.PAXRecords {
		if name, isXattr := strings.CutPrefix(key, unpack.XattrPrefix); isXattr {
			e.SetXattr(name, []byte(value))
		}
	}
	return describe(e)
}
