package mkfs

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

// Inode is one file with all its names, for writers that lay out their own.
type Inode struct {
	*tree.Entry        // of its first name
	Index       int    // in the list of inodes, which starts with the root
	Names       []Name // that lead to it; the root has none
	Children    []Name // of a directory, in byte order
}

// Name is one entry of a directory.
type Name struct {
	Text       string
	Dir, Inode *Inode
	Position   int // among the directory's children
}

// Inodes lists the job's files, each directory before what it holds.
func (j *Job) Inodes() []*Inode {
	var inodes []*Inode
	byPath := make(map[string]*Inode, len(j.Content.Entries))
	for i := range j.Content.Entries {
		e := &j.Content.Entries[i]
		inode := byPath[e.HardLink]
		if inode == nil {
			inode = &Inode{Entry: e, Index: len(inodes)}
			inodes, byPath[e.Path] = append(inodes, inode), inode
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

// StatMode returns the mode with the file's type in it.
func (n *Inode) StatMode() uint32 { return kinds[n.Type].mode | n.Mode }

// EntryType returns the kernel's FT_ value for the file.
func (n *Inode) EntryType() uint8 { return kinds[n.Type].entryType }

// BlockSize is the unit in which ReadContent hands out content.
const BlockSize = 4096

// ReadContent visits a regular file's blocks in order, in pieces that are valid
// until visit returns. A large file's blocks of zeros are left out.
func (j *Job) ReadContent(ctx context.Context, e *tree.Entry, visit func(offset int64, data []byte) error) error {
	if err := ctx.Err(); err != nil || e.Size == 0 {
		return err
	}
	// Without O_NONBLOCK, Go would switch it on and off again for each file.
	file, err := os.OpenFile(j.Content.Source(e), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if size, err := file.Seek(0, io.SeekEnd); err != nil || size != e.Size {
		return fmt.Errorf("it was listed with %d bytes and now has %d", e.Size, size)
	}
	if e.Size >= estimate.SparseFrom {
		return sparse.Runs(ctx, file, BlockSize, visit)
	}
	if j.buffer == nil {
		j.buffer = make([]byte, outputBuffer)
	}
	whole := sparse.Map{Size: e.Size, Ranges: []sparse.Range{{Length: sparse.RoundUp(e.Size, BlockSize)}}}
	for piece := range whole.Pieces(outputBuffer) {
		data := j.buffer[:piece.Length]
		if err := whole.ReadAt(file, data, piece.Offset); err != nil {
			return err
		}
		if err := visit(piece.Offset, data); err != nil {
			return err
		}
	}
	return nil
}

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
