package unpack

import (
	"archive/tar"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// setMetadata changes the owner first, since that clears set-id bits and
// capabilities.
func (w *Writer) setMetadata(place string, h *tar.Header) error {
	uid, gid := h.Uid, h.Gid
	if w.opts.RootOwned {
		uid, gid = os.Geteuid(), os.Getegid()
	}
	if uint64(uid) >= math.MaxUint32 || uint64(gid) >= math.MaxUint32 {
		return fmt.Errorf("owner %d:%d is out of range", uid, gid)
	}
	if err := unix.Lchown(place, uid, gid); err != nil {
		return fmt.Errorf("set owner %d:%d: %w", uid, gid, err)
	}
	xattrs, err := w.xattrs(h)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(xattrs)) {
		if err := unix.Lsetxattr(place, name, xattrs[name], 0); err != nil {
			return fmt.Errorf("set attribute %s: %w", name, err)
		}
	}
	if h.Typeflag != tar.TypeSymlink {
		if err := unix.Chmod(place, uint32(h.Mode&0o7777)); err != nil {
			return fmt.Errorf("set mode: %w", err)
		}
	}
	mtime, err := unix.TimeToTimespec(h.ModTime)
	if err == nil {
		err = unix.UtimesNanoAt(unix.AT_FDCWD, place, []unix.Timespec{mtime, mtime}, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return fmt.Errorf("set time: %w", err)
	}
	return nil
}

func (w *Writer) xattrs(h *tar.Header) (map[string][]byte, error) {
	xattrs := map[string][]byte{}
	for key, value := range h.PAXRecords {
		if name, ok := strings.CutPrefix(key, XattrPrefix); ok && name != "security.selinux" && !isMacOSAttribute(name) {
			xattrs[name] = []byte(value)
		}
	}
	for key, name := range aclRecords {
		if text := h.PAXRecords[key]; text != "" && xattrs[name] == nil {
			acl, err := parseACL(text, w.lookUpID)
			if err != nil {
				return nil, err
			}
			xattrs[name] = EncodeACL(acl)
		}
	}
	return xattrs, nil
}

// isMacOSAttribute spots the notes that macOS puts on every file it packs.
// Linux has no such namespace, and they say nothing about the file.
func isMacOSAttribute(name string) bool { return strings.HasPrefix(name, "com.apple.") }
