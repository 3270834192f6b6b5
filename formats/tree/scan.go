package tree

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/walk"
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
	t := &Tree{Dir: dir}
	files, err := walk.Tree(dir, nil, func(path string, st *unix.Stat_t) (*scanned, error) {
		file := &scanned{Entry: Entry{Path: path}}
		if st.Mode&unix.S_IFMT != unix.S_IFDIR && st.Nlink > 1 {
			file.shared = &inode{st.Dev, st.Ino}
		}
		return file, file.describe(t.Source(&file.Entry), st)
	})
	if err != nil {
		return nil, fmt.Errorf("scan %s: %w", dir, err)
	}
	t.Entries = make([]Entry, len(files))
	firstName := map[inode]string{}
	for i, file := range files {
		if file.shared != nil {
			if file.HardLink = firstName[*file.shared]; file.HardLink == "" {
				firstName[*file.shared] = file.Path
			}
		}
		t.Entries[i] = file.Entry
	}
	return t, nil
}

type inode struct{ device, number uint64 }

type scanned struct {
	Entry
	// shared is nil unless the file has several names.
	shared *inode
}

func (e *Entry) describe(source string, st *unix.Stat_t) (err error) {
	e.Type = typeOfMode[st.Mode&unix.S_IFMT]
	e.Mode, e.UID, e.GID = st.Mode&0o7777, st.Uid, st.Gid
	e.ModTime = time.Unix(st.Mtim.Unix())
	switch e.Type {
	case Regular:
		e.Size, e.Allocated = st.Size, st.Size > 0 && st.Size-st.Blocks*512 < LeastHoles
	case Symlink:
		if e.Target, err = os.Readlink(source); err != nil {
			return err
		}
	case CharDevice, BlockDevice:
		e.Major, e.Minor = unix.Major(st.Rdev), unix.Minor(st.Rdev)
	}
	if e.Type == Symlink || e.Type == FIFO {
		e.UID, e.GID = Record{}.OwnerOf(source, e.UID, e.GID)
	}
	if err := e.readAttrs(source); err != nil {
		return fmt.Errorf("%s: %w", e.Path, err)
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([xattrSizeMax]byte) }}

func (e *Entry) readAttrs(source string) error {
	buffer := buffers.Get().(*[xattrSizeMax]byte)
	defer buffers.Put(buffer)
	// Asking for the size first spares the kernel a large allocation per file.
	size, err := unix.Llistxattr(source, nil)
	if errors.Is(err, unix.ENOTSUP) || err == nil && size == 0 {
		return nil
	}
	if err == nil {
		size, err = unix.Llistxattr(source, buffer[:min(size, len(buffer))])
	}
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(buffer[:size-1]), "\x00") {
		size, err := unix.Lgetxattr(source, name, buffer[:])
		if err != nil {
			return fmt.Errorf("read attribute %s: %w", name, err)
		}
		if err := e.applyAttr(name, buffer[:size]); err != nil {
			return err
		}
	}
	return nil
}
