package tree

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// recordedID owns a file whose true id is in the record. A later chown
// replaces it, which retires the record without anyone being told. No
// account has this id, because it is -1 in 16 bits.
const recordedID = 65535

const unchangedID = ^uint32(0)

// Links, pipes and sockets cannot have attributes, so their directory keeps
// their record: one id for all of them, since room is scarce, and one for each
// name that differs.
const (
	linksSuffix = "-of-links"
	nameInfix   = "-of."
)

// Owner is chown for ids of any size; as there, all ones leaves an id alone.
func (Record) Owner(path string, uid, gid uint32) error {
	return setOwner(uid, gid, func(uid, gid int) error { return unix.Chown(path, uid, gid) },
		func(attr string, id []byte) error { return unix.Setxattr(path, attr, id, 0) })
}

// Lchown is Owner for a file of any type, and follows no link.
func (r Record) Lchown(path string, uid, gid uint32) error {
	if hasAttributes(path) {
		return r.Owner(path, uid, gid)
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	return setOwner(uid, gid, func(uid, gid int) error { return unix.Lchown(path, uid, gid) }, func(attr string, id []byte) error {
		if err := unix.Setxattr(dir, attr+linksSuffix, id, unix.XATTR_CREATE); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
		if shared, _ := readID(dir, attr+linksSuffix); fmt.Sprint(shared) != string(id) {
			return unix.Setxattr(dir, attr+nameInfix+name, id, 0)
		}
		// An earlier link of this name may have left one.
		_ = unix.Removexattr(dir, attr+nameInfix+name)
		return nil
	})
}

func setOwner(uid, gid uint32, chown func(uid, gid int) error, record func(attr string, id []byte) error) error {
	set := func(attr string, id uint32, chown func(id int) error) error {
		if id == unchangedID {
			return nil
		}
		if id < recordedID {
			// A short subordinate range lacks some of these too.
			if err := chown(int(id)); !errors.Is(err, unix.EINVAL) {
				return err
			}
		}
		if err := record(attr, fmt.Append(nil, id)); err != nil {
			return err
		}
		return chown(recordedID)
	}
	if err := set(uidAttr, uid, func(id int) error { return chown(id, -1) }); err != nil {
		return err
	}
	return set(gidAttr, gid, func(id int) error { return chown(-1, id) })
}

// OwnerOf returns the true owner of the file at path, given the one that lstat shows.
func (Record) OwnerOf(path string, uid, gid uint32) (trueUID, trueGID uint32) {
	return trueID(path, uidAttr, uid), trueID(path, gidAttr, gid)
}

func trueID(path, attr string, shown uint32) uint32 {
	if shown != recordedID {
		return shown
	}
	attrs := []string{attr}
	if !hasAttributes(path) {
		attrs, path = []string{attr + nameInfix + filepath.Base(path), attr + linksSuffix}, filepath.Dir(path)
	}
	for _, name := range attrs {
		if id, found := readID(path, name); found {
			return id
		}
	}
	return shown
}

func hasAttributes(path string) bool {
	var st unix.Stat_t
	return unix.Lstat(path, &st) == nil && (st.Mode&unix.S_IFMT == unix.S_IFREG || st.Mode&unix.S_IFMT == unix.S_IFDIR)
}

func readID(path, attr string) (id uint32, found bool) {
	value := make([]byte, 16)
	size, err := unix.Getxattr(path, attr, value)
	if err != nil {
		return 0, false
	}
	number, err := strconv.ParseUint(string(value[:size]), 10, 32)
	return uint32(number), err == nil
}
