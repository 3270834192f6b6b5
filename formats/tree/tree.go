// Package tree describes an image's files.
//
// Without root a directory cannot hold device nodes, privileged attributes or
// ids beyond the subordinate range. A tree is therefore a directory, which
// holds content, plus a list of entries, which is the truth about metadata.
// Every writer takes content from the first and all else from the second.
package tree

import (
	"crypto/sha256"
	"path/filepath"
	"time"
)

// Type is the kind of a file.
type Type uint8

// The kinds of file in a tree. Sockets are left out, as tar leaves them out.
const (
	Regular Type = iota
	Directory
	Symlink
	CharDevice
	BlockDevice
	FIFO
)

// The flags of chattr that a tree keeps, with the kernel's values.
const (
	Immutable  = 0x10
	AppendOnly = 0x20
)

// LeastHoles is how many bytes a file must lack to count as sparse. Less than
// that depends on the host's filesystem more than on the file.
const LeastHoles = 1 << 20

// Xattr is one extended attribute.
type Xattr struct {
	Name  string
	Value []byte
}

// Entry is one name in a tree.
type Entry struct {
	Path     string // absolute in the image; the root is "/"
	Type     Type
	Mode     uint32 // the low 12 bits: permissions, setuid, setgid, sticky
	UID, GID uint32
	Size     int64 // of a regular file
	ModTime  time.Time
	Target   string // of a symbolic link
	// HardLink is the Path of the first entry with the same inode, or empty
	// for that first entry. The other fields are filled either way.
	HardLink     string
	Major, Minor uint32
	Xattrs       []Xattr // sorted by name
	Flags        uint32  // Immutable and AppendOnly
	// Allocated says that a regular file has no holes to speak of, so that it
	// keeps all its blocks in a filesystem, as after dd or fallocate. In other
	// files, blocks of zeros may become holes.
	Allocated bool
	// SHA256 is the hash of a regular file's content, holes included, or all
	// zeros if it is not known. Scan leaves it out. It saves writers work and
	// never changes their bytes, so it must be right if it is given.
	SHA256 [sha256.Size]byte
}

// Hashed reports whether the entry has its SHA256.
func (e *Entry) Hashed() bool { return e.SHA256 != [sha256.Size]byte{} }

// Tree is a directory and the metadata of everything in it.
type Tree struct {
	Dir string
	// Entries is depth first with names in byte order, so a directory is
	// followed at once by all that it holds.
	Entries []Entry
}

// Source returns the file that holds an entry's content.
func (t *Tree) Source(e *Entry) string {
	return filepath.Join(t.Dir, e.Path)
}
