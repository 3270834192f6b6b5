package snapshot

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// hostLabel belongs to the host's SELinux, not to the state.
const hostLabel = "security.selinux"

func readXattrs(path string) ([]Xattr, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	// Asking for the size first spares the kernel a large allocation per file.
	size, err := unix.Llistxattr(path, nil)
	if errors.Is(err, unix.ENOTSUP) || err == nil && size == 0 {
		return nil, nil
	}
	if err == nil {
		size, err = unix.Llistxattr(path, buffer[:size])
	}
	if err != nil {
		return nil, err
	}
	var xattrs []Xattr
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:size]), "\x00")) {
		if name == "" || name == hostLabel {
			continue
		}
		size, err := unix.Lgetxattr(path, name, buffer[:])
		if err != nil {
			return nil, err
		}
		xattrs = append(xattrs, Xattr{name, string(buffer[:size])})
	}
	return xattrs, nil
}

func removeXattrs(path string) error {
	xattrs, err := readXattrs(path)
	for _, xattr := range xattrs {
		err = errors.Join(err, unix.Lremovexattr(path, xattr.Name))
	}
	return err
}
