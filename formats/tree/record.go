package tree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// RecordPrefix starts the names of the attributes that hold the metadata
// record. Kept on the inode, the record follows mv, ln and cp -a. Scan folds
// these attributes into the entry, and no output may contain them.
const RecordPrefix = "user.ingot."

const (
	deviceAttr      = RecordPrefix + "device"
	uidAttr         = RecordPrefix + "uid"
	gidAttr         = RecordPrefix + "gid"
	flagsAttr       = RecordPrefix + "flags"
	xattrAttrPrefix = RecordPrefix + "xattr."

	selinuxAttr = "security.selinux"
)

// Record writes what the kernel refuses to store in a user namespace. Its
// methods follow symbolic links, except for Lchown and OwnerOf.
type Record struct{}

// Device marks the regular file at path as a device node.
func (Record) Device(path string, block bool, major, minor uint32) error {
	kind := 'c'
	if block {
		kind = 'b'
	}
	return unix.Setxattr(path, deviceAttr, fmt.Appendf(nil, "%c %d %d", kind, major, minor), 0)
}

// Xattr records an attribute that only the host's root could set. An SELinux
// label is dropped: it may be the host's, and the image's policy gives its own.
func (Record) Xattr(path, name string, value []byte) error {
	if name == selinuxAttr {
		return nil
	}
	return unix.Setxattr(path, xattrAttrPrefix+name, value, 0)
}

// Flags records the flags of chattr that only the host's root could set.
func (Record) Flags(path string, flags uint32) error {
	if flags != 0 {
		return unix.Setxattr(path, flagsAttr, fmt.Append(nil, flags), 0)
	}
	if err := unix.Removexattr(path, flagsAttr); !errors.Is(err, unix.ENODATA) {
		return err
	}
	return nil
}

// HasFlag reports whether Flags recorded flag for the file at path.
func (Record) HasFlag(path string, flag uint32) bool {
	var e Entry
	value := make([]byte, 16)
	size, err := unix.Getxattr(path, flagsAttr, value)
	return err == nil && e.applyAttr(flagsAttr, value[:size]) == nil && e.Flags&flag != 0
}

// applyAttr folds one attribute, as found on disk, into the entry.
func (e *Entry) applyAttr(name string, value []byte) error {
	var err error
	switch {
	case name == selinuxAttr:
		// The host's label says nothing about the image.
	case name == deviceAttr:
		var kind rune
		_, err = fmt.Sscanf(string(value), "%c %d %d", &kind, &e.Major, &e.Minor)
		e.Type, e.Size, e.Allocated = CharDevice, 0, false
		if kind == 'b' {
			e.Type = BlockDevice
		}
	case name == flagsAttr:
		_, err = fmt.Sscan(string(value), &e.Flags)
	case name == uidAttr && e.UID == recordedID:
		_, err = fmt.Sscan(string(value), &e.UID)
	case name == gidAttr && e.GID == recordedID:
		_, err = fmt.Sscan(string(value), &e.GID)
	case strings.HasPrefix(name, xattrAttrPrefix):
		e.SetXattr(strings.TrimPrefix(name, xattrAttrPrefix), value)
	case !strings.HasPrefix(name, RecordPrefix):
		e.SetXattr(name, value)
	}
	if err != nil {
		return fmt.Errorf("attribute %s is malformed: %w", name, err)
	}
	return nil
}

// SetXattr adds or replaces an attribute, keeping the list sorted.
func (e *Entry) SetXattr(name string, value []byte) {
	attr := Xattr{Name: name, Value: bytes.Clone(value)}
	i, found := slices.BinarySearchFunc(e.Xattrs, name, func(x Xattr, name string) int {
		return strings.Compare(x.Name, name)
	})
	if found {
		e.Xattrs[i] = attr
		return
	}
	e.Xattrs = slices.Insert(e.Xattrs, i, attr)
}
