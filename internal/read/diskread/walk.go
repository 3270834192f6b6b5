package diskread

import (
	"archive/tar"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/diskread/raw"
	"github.com/ingot/ingot/internal/read/unpack"
)

var tarTypes = map[int64]byte{
	unix.S_IFREG: tar.TypeReg, unix.S_IFDIR: tar.TypeDir, unix.S_IFLNK: tar.TypeSymlink,
	unix.S_IFCHR: tar.TypeChar, unix.S_IFBLK: tar.TypeBlock, unix.S_IFIFO: tar.TypeFifo, unix.S_IFSOCK: tar.TypeFifo,
}

// Is reports whether the inode has a type such as unix.S_IFDIR.
func (n *Inode) Is(kind int64) bool { return n.Mode&unix.S_IFMT == kind }

// Target returns where a symbolic link points.
func (n *Inode) Target() string {
	raw.Require(n.Size > 0 && n.Size <= MaxPath, "symbolic link")
	return string(n.Extents().Read(0, n.Size))
}

// Content maps a regular file.
func (n *Inode) Content() Extents {
	raw.Require(n.Size >= 0 && n.Size <= unpack.MaxFileSize, "inode: its size is beyond the limit of 16 TiB")
	return n.Extents()
}

// Walk hands sink the directory top and all below it, named as if mounted on
// the absolute path at. Directories whose paths are in covered are left empty.
// Sockets are left out, as tar leaves them out, and so is an empty lost+found.
func (fs *FS) Walk(top ID, at string, covered []string, sink unpack.Sink) (err error) {
	w := walker{fs: fs, top: at, covered: covered, sink: sink, names: map[ID]string{}}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s filesystem, at %q: %w", fs.Type, w.current, err)
		}
	}()
	defer raw.Catch(&err)
	w.visit(top, at)
	return nil
}

type walker struct {
	fs           *FS
	top, current string
	covered      []string
	sink         unpack.Sink
	names        map[ID]string // first names of directories and of linked files
	count        int
}

func (w *walker) visit(id ID, name string) {
	w.current = name
	if w.count++; w.count > MaxEntries || len(name) > MaxPath {
		raw.Fail("beyond the limits of %d files and %d bytes in a path", MaxEntries, MaxPath)
	}
	n := w.fs.Inode(id)
	if n.Is(unix.S_IFSOCK) || n.Is(unix.S_IFDIR) && name == path.Join(w.top, "lost+found") && len(n.Entries()) == 0 {
		return
	}
	h := n.Header(name)
	first, seen := w.names[id]
	if !seen && (n.Links > 1 || n.Is(unix.S_IFDIR)) {
		w.names[id] = name
	}
	var data io.Reader
	switch {
	case seen:
		raw.Require(!n.Is(unix.S_IFDIR), "directory: it is reached twice")
		h.Typeflag, h.Linkname = tar.TypeLink, first
	case n.Is(unix.S_IFREG):
		h.Size, data = n.Size, n.Content().Stream(0, n.Size)
	case n.Is(unix.S_IFLNK):
		h.Linkname = n.Target()
	}
	raw.Check(w.sink.Add(h, data))
	if n.Is(unix.S_IFDIR) && (name == w.top || !slices.Contains(w.covered, name)) {
		for _, e := range n.SortedEntries() {
			w.visit(e.ID, path.Join(name, e.Name))
		}
	}
}

// SortedEntries lists a directory by name, and checks the names.
func (n *Inode) SortedEntries() Entries {
	entries := n.Entries()
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for i, e := range entries {
		if e.Name == "" || strings.ContainsAny(e.Name, "/\x00") || i > 0 && e.Name == entries[i-1].Name {
			raw.Fail("damaged directory: bad or repeated name %q", e.Name)
		}
	}
	return entries
}

// Header describes the inode, but for its size and target. A socket has the
// type of a pipe, since tar has none for it.
func (n *Inode) Header(name string) *tar.Header {
	kind, known := tarTypes[n.Mode&unix.S_IFMT]
	raw.Require(known, "inode: unknown file type")
	h := &tar.Header{
		Typeflag: kind, Name: name, Mode: n.Mode & 0o7777, Uid: int(n.UID), Gid: int(n.GID),
		ModTime: n.ModTime, PAXRecords: map[string]string{}, Format: tar.FormatPAX,
	}
	if kind == tar.TypeChar || kind == tar.TypeBlock {
		h.Devmajor, h.Devminor = n.Major, n.Minor
	}
	for key, value := range n.Xattrs {
		h.PAXRecords[unpack.XattrPrefix+key] = value
	}
	return h
}
