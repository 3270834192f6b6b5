// Package ext4 fills an ext4 filesystem that mke2fs has formatted empty.
//
// mke2fs decides the geometry, the features and the journal, so its options keep
// their meaning. Inodes are numbered in the order of their paths. Content is
// placed first; directories, attributes and extent trees follow it.
//
// Structures are named as in the kernel's fs/ext4/ext4.h.
package ext4

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/tree"
)

const (
	blockSize = mkfs.BlockSize

	rootInode      = 2
	lostFoundInode = 11
	lostFoundName  = "lost+found"
)

// ErrUnusual means that the filesystem has a geometry or a feature that Fill
// does not know. Nothing has been changed.
var ErrUnusual = errors.New("the filesystem has unusual features")

var le = binary.LittleEndian

type writer struct {
	*mkfs.Job
	*superblock
	groups []group
	space  *placement.Space
	// Each of the two is written front to back.
	inodeTables, blocks *mkfs.Output

	lostFound *mkfs.Inode
	numbers   []uint32 // of each inode, by its Index
}

// Fill puts the job's files in the empty filesystem in its volume.
func Fill(ctx context.Context, job *mkfs.Job) (err error) {
	w := &writer{Job: job, inodeTables: job.Output(), blocks: job.Output()}
	if w.superblock, err = readSuperblock(job.Volume); err != nil {
		return err
	}
	free, err := w.readGroups()
	if err != nil {
		return err
	}
	inodes, err := w.numberInodes()
	if err != nil {
		return err
	}
	w.space = placement.NewSpace(free, job.Packed)
	if err := job.PlaceFiles(ctx, inodes, w.space, 0); err != nil {
		return err
	}
	for _, inode := range inodes {
		if err := w.writeInode(inode); err != nil {
			return job.Content.Explain(inode.Entry, err)
		}
	}

	return errors.Join(w.writeGroups(), w.inodeTables.Flush(), w.blocks.Flush())
}

// numberInodes lists the inodes, with lost+found even if the tree lacks it.
func (w *writer) numberInodes() ([]*mkfs.Inode, error) {
	inodes := w.Inodes()
	root := inodes[0]
	if i := slices.IndexFunc(root.Children, func(name mkfs.Name) bool { return name.Text == lostFoundName }); i >= 0 {
		w.lostFound = root.Children[i].Inode
	} else {
		entry := &tree.Entry{Path: "/" + lostFoundName, Type: tree.Directory, Mode: 0o700, ModTime: w.now()}
		w.lostFound = &mkfs.Inode{Entry: entry, Index: len(inodes)}
		w.lostFound.Names = []mkfs.Name{{Text: lostFoundName, Dir: root, Inode: w.lostFound}}
		inodes, root.Children = append(inodes, w.lostFound), slices.Concat(w.lostFound.Names, root.Children)
	}
	if w.lostFound.Type != tree.Directory {
		return nil, w.Content.Explain(w.lostFound.Entry, errors.New("ext4 needs that name for a directory; remove the file"))
	}
	w.numbers = make([]uint32, len(inodes))
	for i, inode := range inodes {
		switch {
		case inode == root:
			w.numbers[i] = rootInode
		case inode == w.lostFound:
			w.numbers[i] = lostFoundInode
		case w.usedInodes == w.inodeCount:
			return nil, errors.New("the filesystem has too few inodes; make it larger in the layout")
		default:
			w.usedInodes++
			w.numbers[i] = uint32(w.usedInodes)
			if inode.Type == tree.Directory {
				w.groups[(w.usedInodes-1)/w.groupInodes].Directories++
			}
		}
	}
	return inodes, nil
}

// allocate finds room for blocks of metadata.
func (w *writer) allocate(count int) ([]placement.Run, error) {
	runs, err := w.space.Append(nil, sparse.Range{Length: int64(count) * blockSize})
	w.markUsed(runs)
	return runs, err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum is the kernel's crc32c, which inverts neither its seed nor its result.
func checksum(seed uint32, parts ...[]byte) uint32 {
	for _, part := range parts {
		seed = ^crc32.Update(^seed, castagnoli, part)
	}
	return seed
}

func encode(values ...any) []byte { return mkfs.Encode(le, values...) }
