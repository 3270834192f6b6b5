package imagefs

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread"
	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

const tarBlock = 512

var errTarCutOff = errors.New("it is not a whole tar file: it is cut off")

var typeOfFlag = map[byte]int64{
	tar.TypeReg: unix.S_IFREG, tar.TypeGNUSparse: unix.S_IFREG, tar.TypeCont: unix.S_IFREG, tar.TypeDir: unix.S_IFDIR,
	tar.TypeSymlink: unix.S_IFLNK, tar.TypeChar: unix.S_IFCHR, tar.TypeBlock: unix.S_IFBLK, tar.TypeFifo: unix.S_IFIFO,
}

// archive is a filesystem made from the headers of a tar file, or of a
// container's layers. The content stays where it is.
type archive struct {
	diskread.FS
	nodes []*node // by inode number; the root is the first
	spool *spool
	layer int // counts from 1; 0 is a plain tar file
}

type node struct {
	diskread.Inode
	children map[string]child
}

type child struct {
	number int64
	layer  int // the last that had this name, or one below it
}

func newArchive(s *spool) *archive {
	a := &archive{spool: s}
	a.Type, a.Inode = "tar", func(id diskread.ID) *diskread.Inode { return &a.nodes[id.Number].Inode }
	a.newNode(unix.S_IFDIR | 0o755)
	return a
}

func (a *archive) mounts() []Mount { return []Mount{{FS: &a.FS, Point: "/"}} }

func (a *archive) newNode(mode int64) int64 {
	if len(a.nodes) >= diskread.MaxEntries {
		raw.Fail("beyond the limit of %d files", diskread.MaxEntries)
	}
	n := &node{Inode: diskread.Inode{Mode: mode, Links: 1, ModTime: time.Unix(0, 0)}}
	if n.Is(unix.S_IFDIR) {
		n.children = map[string]child{}
		n.Entries = func() (list diskread.Entries) {
			for name, c := range n.children {
				list.Add(name, diskread.ID{Number: c.number})
			}
			return list
		}
	}
	a.nodes = append(a.nodes, n)
	return int64(len(a.nodes) - 1)
}

func (img *Image) readArchive(file *io.SectionReader) error {
	outer := newArchive(&img.spool)
	if err := outer.read(file); err != nil {
		return err
	}
	files := newImage(img.Path, img.options)
	if files.Mounts = outer.mounts(); isContainer(files) {
		return img.readContainer(files)
	}
	img.Mounts = files.Mounts
	return nil
}

func (a *archive) read(file *io.SectionReader) error {
	entries := tar.NewReader(file)
	for end := int64(0); ; {
		h, err := entries.Next()
		switch {
		// Some builders leave out a layer's end marker. Its digest shows it whole.
		case errors.Is(err, io.EOF) && (a.layer > 0 || file.Size() >= (end+tarBlock-1)/tarBlock*tarBlock+tarBlock):
			return nil
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return errTarCutOff
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return fmt.Errorf("it is not a whole tar file: %w", err)
		}
		content := io.NewSectionReader(file, position(file), h.Size)
		if end = position(file) + h.Size; unpack.IsSparse(h) {
			content, err = a.spool.keep(entries)
			if end = position(file); err != nil {
				return fmt.Errorf("%q: %w", h.Name, err)
			}
		}
		if h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := a.add(h, content); err != nil {
			return fmt.Errorf("%.200q: %w", h.Name, err)
		}
	}
}

func position(file *io.SectionReader) int64 {
	at, _ := file.Seek(0, io.SeekCurrent)
	return at
}

func (a *archive) add(h *tar.Header, content *io.SectionReader) (err error) {
	defer raw.Catch(&err)
	if len(h.Name) > diskread.MaxPath || slices.Contains(strings.Split(h.Name, "/"), "..") {
		raw.Fail(`the name holds ".." or is longer than %d bytes`, diskread.MaxPath)
	}
	dir, base := path.Split(path.Join("/", h.Name))
	if base == "" {
		raw.Require(h.Typeflag == tar.TypeDir, "archive: its root is no directory")
		a.describe(a.nodes[0], h, content)
		return nil
	}
	if a.layer > 0 && strings.Contains(dir, "/"+unpack.WhiteoutPrefix) { // AUFS's own bookkeeping
		return nil
	}
	parent := a.directory(dir)
	if a.layer > 0 && strings.HasPrefix(base, unpack.WhiteoutPrefix) {
		a.whiteout(parent, base)
		return nil
	}
	c, exists := parent.children[base]
	switch kind := typeOfFlag[h.Typeflag]; {
	case h.Typeflag == tar.TypeLink:
		c.number = a.linkTarget(h.Linkname)
		a.nodes[c.number].Links++
	case kind == 0:
		raw.Fail("unknown entry type %q", h.Typeflag)
	case !exists || kind != unix.S_IFDIR || !a.nodes[c.number].Is(unix.S_IFDIR):
		c.number = a.newNode(kind)
		fallthrough
	default:
		a.describe(a.nodes[c.number], h, content)
	}
	parent.children[base] = child{c.number, a.layer}
	return nil
}

func (a *archive) describe(n *node, h *tar.Header, content *io.SectionReader) {
	n.Mode, n.UID, n.GID, n.ModTime = n.Mode&unix.S_IFMT|h.Mode&0o7777, int64(h.Uid), int64(h.Gid), h.ModTime
	n.Major, n.Minor, n.Xattrs = h.Devmajor, h.Devminor, nil
	for key, value := range h.PAXRecords {
		if a.layer == 0 { // the programs that make layers do not escape
			key = unpack.UnescapeKey(key)
		}
		if name, isXattr := strings.CutPrefix(key, unpack.XattrPrefix); isXattr {
			n.SetXattr(name, []byte(value))
		}
	}
	var extents diskread.Extents
	switch {
	case n.Is(unix.S_IFLNK):
		n.Size, extents = int64(len(h.Linkname)), diskread.Inline(raw.Bytes(h.Linkname))
	case n.Is(unix.S_IFREG) && h.Size > 0:
		n.Size, extents = h.Size, diskread.Extents{{Length: h.Size, Source: content}}
	}
	n.Extents = func() diskread.Extents { return extents }
}

// directory follows links on the way, and makes what the archive only implies.
func (a *archive) directory(name string) *node {
	dir, walked := a.nodes[0], ""
	for element := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		walked += "/" + element
		c, exists := dir.children[element]
		if !exists {
			c.number = a.newNode(unix.S_IFDIR | 0o755)
		}
		dir.children[element] = child{c.number, a.layer}
		if dir = a.nodes[c.number]; dir.Is(unix.S_IFLNK) {
			id, err := a.Lookup(a.Root, walked)
			raw.Check(err)
			dir = a.nodes[id.Number]
		}
		if !dir.Is(unix.S_IFDIR) {
			raw.Fail("%s is not a directory", walked)
		}
	}
	return dir
}

func (a *archive) linkTarget(name string) int64 {
	dir, base := path.Split(path.Join("/", name))
	id, err := a.Lookup(a.Root, dir)
	c, exists := a.nodes[id.Number].children[base]
	if err != nil || !exists || a.nodes[c.number].Is(unix.S_IFDIR) {
		raw.Fail("it is a hard link to %q, which is not a file in the archive", name)
	}
	return c.number
}

// whiteout hides files of lower layers, never those of its own.
func (a *archive) whiteout(dir *node, marker string) {
	if marker != unpack.OpaqueMarker {
		a.hide(dir, strings.TrimPrefix(marker, unpack.WhiteoutPrefix))
		return
	}
	for name := range dir.children {
		a.hide(dir, name)
	}
}

func (a *archive) hide(dir *node, name string) {
	if c := dir.children[name]; c.layer < a.layer {
		delete(dir.children, name)
	} else {
		a.whiteout(a.nodes[c.number], unpack.OpaqueMarker)
	}
}
