package ext

import (
	"context"
	"fmt"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/internal/filesystem/ext4"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/placement"
	"github.com/ingot/ingot/formats/tree"
)

// fixer builds the script that makes the filesystem equal to the entries.
type fixer struct {
	*writer
	script
	inodes     map[string]inode
	valueFiles map[string]string // by attribute value; labels repeat
	links      map[uint32]int    // names of each inode that gained some
	freed      map[uint32]bool
}

func (w *writer) applyEntries(ctx context.Context, inodes map[string]inode) error {
	f := &fixer{writer: w, inodes: inodes, valueFiles: map[string]string{}, links: map[uint32]int{}, freed: map[uint32]bool{}}
	for _, e := range w.Content.Entries {
		if err := f.fix(ctx, e); err != nil {
			return w.Content.Explain(e, err)
		}
	}
	if err := f.setFlags(ctx); err != nil {
		return err
	}
	// The count of bytes written would show how the work was done.
	f.add("ssv kbytes_written 0")
	return w.runScript(ctx, &f.script, nil, "-w")
}

func (f *fixer) fix(ctx context.Context, e *tree.Entry) error {
	found, exists := f.inodes[e.Path]
	if !exists {
		return fmt.Errorf("is listed in the tree, and missing from %s", f.Content.Dir)
	}
	retyped := found.mode&unix.S_IFMT != mkfs.TypeBits(e.Type)
	placeholder := found.mode&unix.S_IFMT == unix.S_IFREG && isDevice(e)
	if retyped && !placeholder || e.Type == tree.Regular && found.size != e.Size {
		return fmt.Errorf("has changed in %s since the tree was listed", f.Content.Dir)
	}
	if err := ext4.CheckFlags(e); err != nil {
		return err
	}
	if e.HardLink != "" {
		f.link(e, found, placeholder)
		return nil
	}
	if placeholder {
		f.clearPlaceholder(found)
	}
	if isDevice(e) {
		f.setDevice(e, found)
	}
	f.setOwnership(e, found)
	f.setTimes(e, found)
	if placeholder {
		f.relink(e, found)
	}
	if err := f.fillHoles(ctx, e, found); err != nil {
		return err
	}
	return f.setAttributes(e, found)
}

// fillHoles gives a file that is not sparse the blocks of zeros that mke2fs
// left out. No small file is worth the command, unless it may be a swap file.
func (f *fixer) fillHoles(ctx context.Context, e *tree.Entry, found inode) error {
	if e.Type != tree.Regular || e.Size < placement.LeastSwap {
		return nil
	}
	size := f.geometry.BlockSize
	blocks, err := placement.Blocks(ctx, f.Content, e, size)
	if len(blocks) == 1 && blocks[0].Length >= e.Size {
		f.add("fallocate <%d> 0 %d", found.number, blocks[0].Length/size-1)
	}
	return err
}

func isDevice(e *tree.Entry) bool { return e.Type == tree.CharDevice || e.Type == tree.BlockDevice }

// link joins a later name to the first one's inode. mke2fs does that itself,
// except for symbolic links.
func (f *fixer) link(e *tree.Entry, found inode, retyped bool) {
	first := f.inodes[e.HardLink]
	f.links[first.number]++
	if found.number == first.number && !retyped {
		return
	}
	f.relink(e, first)
	f.add("sif <%d> links_count %d", first.number, 1+f.links[first.number])
	if found.number != first.number && !f.freed[found.number] {
		f.freed[found.number] = true
		f.add("kill_file <%d>", found.number)
		f.add("clri <%d>", found.number)
	}
}

// relink rewrites a directory entry, which holds a copy of the inode's type.
// Neither command changes a link count.
func (f *fixer) relink(e *tree.Entry, target inode) {
	name := fmt.Sprintf("<%d>/%s", f.inodes[path.Dir(e.Path)].number, path.Base(e.Path))
	f.addNaming("unlink", name)
	f.addNaming(fmt.Sprintf("ln <%d>", target.number), name)
}

// clearPlaceholder removes what makes an inode a regular file.
func (f *fixer) clearPlaceholder(found inode) {
	if found.size != 0 {
		f.add("punch <%d> 0", found.number)
		f.add("sif <%d> size 0", found.number)
	}
	f.add("sif <%d> flags 0", found.number)
	for word := 2; word < 6; word++ {
		f.add("sif <%d> block[%d] 0", found.number, word)
	}
}

func (f *fixer) setDevice(e *tree.Entry, found inode) {
	short, long := ext4.Device(e)
	f.add("sif <%d> block[0] %d", found.number, short)
	f.add("sif <%d> block[1] %d", found.number, long)
}

func (f *fixer) setOwnership(e *tree.Entry, found inode) {
	mode := mkfs.TypeBits(e.Type) | e.Mode
	if e.Type == tree.Symlink {
		mode |= 0o777
	}
	if mode != found.mode {
		f.add("sif <%d> mode %d", found.number, mode)
	}
	if e.UID != found.uid {
		f.add("sif <%d> uid %d", found.number, e.UID)
	}
	if e.GID != found.gid {
		f.add("sif <%d> gid %d", found.number, e.GID)
	}
}

func (f *fixer) setTimes(e *tree.Entry, found inode) {
	// An inode keeps 34 bits of seconds; debugfs takes -1 for a failure.
	f.add("sif <%d> mtime @%d", found.number, e.ModTime.Unix()&(1<<34-1))
	if e.ModTime.Nanosecond() != 0 && f.geometry.InodeSize > 128 {
		_, extra := ext4.Timestamp(e.ModTime)
		f.add("sif <%d> mtime_extra %d", found.number, extra)
	}
	f.add("sif <%d> atime @%d", found.number, f.now())
	f.add("sif <%d> ctime @%d", found.number, f.now())
}

func (f *fixer) setAttributes(e *tree.Entry, found inode) error {
	// Each attribute costs a 16-byte entry, and the block a header and an end.
	used := 36
	for _, x := range e.Xattrs {
		if x.Name != mkfs.AccessACL && x.Name != mkfs.DefaultACL {
			used += 16 + len(x.Value) // ACLs shrink when stored
		}
		if int64(len(x.Value)) > f.geometry.BlockSize || int64(used) > f.geometry.BlockSize+f.geometry.InodeSize {
			return fmt.Errorf("attribute %s does not fit, because %s keeps about %d bytes of them for a file; shorten or remove it",
				x.Name, f.Type, f.geometry.BlockSize)
		}
		file, written := f.valueFiles[string(x.Value)]
		if !written {
			file = fmt.Sprint("value", len(f.valueFiles))
			f.valueFiles[string(x.Value)] = file
			if err := f.writeFile(file, x.Value); err != nil {
				return err
			}
		}
		f.addNaming(fmt.Sprintf("ea_set -f %s <%d>", file, found.number), x.Name)
	}
	return nil
}
