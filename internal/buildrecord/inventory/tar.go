package inventory

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/read/unpack"
)

// maxStatusSize is a hundred times that of a large system.
const maxStatusSize = 256 << 20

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

// ReadTar lists an image in a tar file. Only dpkg's packages can be told.
func ReadTar(r io.Reader) (*Contents, error) {
	c := &Contents{}
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			completeHardLinks(c.Files)
			return c, nil
		}
		if err != nil {
			return nil, err
		}
		if err := c.add(entryOf(header), archive); err != nil {
			return nil, fmt.Errorf("%s: %w", printable(header.Name), err)
		}
	}
}

func (c *Contents) add(e *tree.Entry, content io.Reader) (err error) {
	file := describe(e)
	if e.Type == tree.Regular && e.HardLink == "" {
		if e.Path == DpkgStatus && e.Size <= maxStatusSize {
			status, err := io.ReadAll(content)
			if err != nil {
				return err
			}
			if c.Packages, err = ParseDpkgStatus(status); err != nil {
				return err
			}
			content = bytes.NewReader(status)
		}
		var sum [sha256.Size]byte
		sum, err = hashStream(content)
		file.SHA256 = hex.EncodeToString(sum[:])
	}
	c.Files = append(c.Files, file)
	return err
}

func entryOf(h *tar.Header) *tree.Entry {
	e := &tree.Entry{
		Path: path.Join("/", h.Name), Type: typeOfFlag[h.Typeflag], Mode: uint32(h.Mode & 0o7777),
		UID: uint32(h.Uid), GID: uint32(h.Gid), Size: h.Size, ModTime: h.ModTime,
		Target: h.Linkname, Major: uint32(h.Devmajor), Minor: uint32(h.Devminor),
	}
	if h.Typeflag == tar.TypeLink {
		e.Target, e.HardLink = "", path.Join("/", h.Linkname)
	}
	for key, value := range h.PAXRecords {
		if name, isXattr := strings.CutPrefix(unpack.UnescapeKey(key), unpack.XattrPrefix); isXattr {
			e.SetXattr(name, []byte(value))
		}
	}
	return e
}

// completeHardLinks gives further names all that is known of the first.
func completeHardLinks(files []File) {
	first := map[string]*File{}
	for i := range files {
		if files[i].HardLink != "" {
			first[files[i].HardLink] = nil
		}
	}
	for i, f := range files {
		if _, wanted := first[f.Path]; wanted {
			first[f.Path] = &files[i]
		} else if original := first[f.HardLink]; original != nil {
			files[i] = *original
			files[i].Path, files[i].HardLink = f.Path, f.HardLink
		}
	}
}
