package mkfs

import (
	"encoding/binary"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/tree"
)

// Inode is one file with all its names, for writers that lay out their own.
type Inode struct {
	*tree.Entry        // of its first name
	Index       int    // in the list of inodes, which starts with the root
	Names       []Name // that lead to it; the root has none
	Children    []Name // of a directory, in byte order
	// Runs is where a regular file lies, once PlaceFiles has run.
	Runs []placement.Run
}

// Name is one entry of a directory.
type Name struct {
	Text       string
	Dir, Inode *Inode
	Position   int // among the directory's children
}

// Inodes lists the job's files, each directory before what it holds.
func (j *Job) Inodes() []*Inode {
	inodes := make([]*Inode, 0, len(j.Content.Entries))
	// Only directories and files with several names are looked up.
	byPath := map[string]*Inode{}
	for _, e := range j.Content.Entries {
		if e.HardLink != "" {
			byPath[e.HardLink] = nil
		}
	}
	for _, e := range j.Content.Entries {
		inode := byPath[e.HardLink]
		if inode == nil {
			inode = &Inode{Entry: e, Index: len(inodes)}
			inodes = append(inodes, inode)
			if _, linked := byPath[e.Path]; linked || e.Type == tree.Directory {
				byPath[e.Path] = inode
			}
		}
		if dir := byPath[path.Dir(e.Path)]; e.Path != "/" {
			name := Name{Text: path.Base(e.Path), Dir: dir, Inode: inode, Position: len(dir.Children)}
			inode.Names, dir.Children = append(inode.Names, name), append(dir.Children, name)
		}
	}
	return inodes
}

// kinds holds each type as stat gives it, and as Linux's directories record it.
var kinds = [...]struct {
	mode      uint32
	entryType uint8
}{
	tree.Regular: {unix.S_IFREG, 1}, tree.Directory: {unix.S_IFDIR, 2}, tree.CharDevice: {unix.S_IFCHR, 3},
	tree.BlockDevice: {unix.S_IFBLK, 4}, tree.FIFO: {unix.S_IFIFO, 5}, tree.Symlink: {unix.S_IFLNK, 7},
}

// TypeBits returns the part of a mode that gives a file's type.
func TypeBits(t tree.Type) uint32 { return kinds[t].mode }

// StatMode returns the mode with the file's type in it.
func (n *Inode) StatMode() uint32 { return TypeBits(n.Type) | n.Mode }

// Parent returns what a directory's .. leads to, which for the root is itself.
func (n *Inode) Parent() *Inode {
	if len(n.Names) == 0 {
		return n
	}
	return n.Names[0].Dir
}

// Links counts the names that lead to the inode, with a directory's . and ..
func (n *Inode) Links() int {
	if n.Type != tree.Directory {
		return len(n.Names)
	}
	links := 2
	for _, child := range n.Children {
		if child.Inode.Type == tree.Directory {
			links++
		}
	}
	return links
}

// EntryType returns the kernel's FT_ value for the file.
func (n *Inode) EntryType() uint8 { return kinds[n.Type].entryType }

// Encode lays out fixed-size values and byte slices one after another.
func Encode(order binary.ByteOrder, values ...any) []byte {
	var data []byte
	for _, value := range values {
		var err error
		if data, err = binary.Append(data, order, value); err != nil {
			panic(err) // only a type without a fixed size fails
		}
	}
	return data
}
