package tree

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// xattrSizeMax is the kernel's XATTR_SIZE_MAX and XATTR_LIST_MAX.
const xattrSizeMax = 64 << 10

var typeOfMode = map[uint32]Type{
	unix.S_IFREG: Regular,
	unix.S_IFDIR: Directory,
	unix.S_IFLNK: Symlink,
	unix.S_IFCHR: CharDevice,
	unix.S_IFBLK: BlockDevice,
	unix.S_IFIFO: FIFO,
}

// Scan lists dir and applies its metadata record. Nothing may be mounted
// below dir. Call it in the user namespace that made the files: only there do
// owners and capabilities read as the image has them.
func Scan(dir string) (*Tree, error) {
	s := scanner{
		tree:      &Tree{Dir: dir},
		firstName: map[inode]string{},
		buffer:    make([]byte, xattrSizeMax),
	}
	if err := s.visit("/"); err != nil {
		return nil, err
	}
	return s.tree, nil
}

type inode struct{ device, number uint64 }

type scanner struct {
	tree      *Tree
	firstName map[inode]string
	buffer    []byte
}

func (s *scanner) visit(name string) error {
	entry := Entry{Path: name}
	source := s.tree.Source(&entry)
	kept, err := s.describe(source, &entry)
	if err != nil {
		return fmt.Errorf("scan %s: %w", source, err)
	}
	if kept {
		s.tree.Entries = append(s.tree.Entries, entry)
	}
	if entry.Type != Directory {
		return nil
	}
	children, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := s.visit(path.Join(name, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) describe(source string, e *Entry) (kept bool, err error) {
	var st unix.Stat_t
	if err := unix.Lstat(source, &st); err != nil {
		return false, err
	}
	if e.Type, kept = typeOfMode[st.Mode&unix.S_IFMT]; !kept {
		return false, nil
	}
	e.Mode, e.UID, e.GID = st.Mode&0o7777, st.Uid, st.Gid
	e.ModTime = time.Unix(st.Mtim.Unix())
	switch e.Type {
	case Regular:
		e.Size, e.Allocated = st.Size, st.Size > 0 && st.Size-st.Blocks*512 < LeastHoles
	case Symlink:
		if e.Target, err = os.Readlink(source); err != nil {
			return false, err
		}
	case CharDevice, BlockDevice:
		e.Major, e.Minor = unix.Major(st.Rdev), unix.Minor(st.Rdev)
	}
	if e.Type == Symlink || e.Type == FIFO {
		e.UID, e.GID = Record{}.OwnerOf(source, e.UID, e.GID)
	}
	if e.Type != Directory && st.Nlink > 1 {
		id := inode{st.Dev, st.Ino}
		if e.HardLink = s.firstName[id]; e.HardLink == "" {
			s.firstName[id] = e.Path
		}
	}
	return true, s.readAttrs(source, e)
}

func (s *scanner) readAttrs(source string, e *Entry) error {
	// Asking for the size first spares the kernel a large allocation per file.
	size, err := unix.Llistxattr(source, nil)
	if errors.Is(err, unix.ENOTSUP) || err == nil && size == 0 {
		return nil
	}
	if err == nil {
		size, err = unix.Llistxattr(source, s.buffer[:min(size, len(s.buffer))])
	}
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(s.buffer[:size-1]), "\x00") {
		size, err := unix.Lgetxattr(source, name, s.buffer)
		if err != nil {
			return fmt.Errorf("read attribute %s: %w", name, err)
		}
		if err := e.applyAttr(name, s.buffer[:size]); err != nil {
			return err
		}
	}
	return nil
}
