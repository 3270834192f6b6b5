package chroot

import (
	"encoding/binary"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Recorder keeps the metadata that the kernel refuses to store. Each path
// names a regular file or a directory once symbolic links are followed.
type Recorder interface {
	// Device marks a new, empty regular file as a device node.
	Device(path string, block bool, major, minor uint32) error
	// Owner is chown where an id is outside the namespace's map.
	Owner(path string, uid, gid uint32) error
	// Xattr sets a trusted.* or security.* attribute.
	Xattr(path, name string, value []byte) error
	// Flags sets the immutable and append-only bits of chattr.
	Flags(path string, flags uint32) error
	// HasFlag reports whether Flags has set a bit.
	HasFlag(path string, flag uint32) bool
}

// OwnerRecorder is a Recorder with which links and pipes too can have an owner
// outside the namespace's map, and commands can run as such an account.
type OwnerRecorder interface {
	Recorder
	// Lchown is Owner for a file of any type, and follows no link.
	Lchown(path string, uid, gid uint32) error
	// OwnerOf returns the true owner of a file, given the one that lstat shows.
	OwnerOf(path string, uid, gid uint32) (trueUID, trueGID uint32)
}

type makeDevice struct{}

func (makeDevice) condition(c call, _ *supervisor) program {
	// This bit is set in S_IFCHR and S_IFBLK, and in no other type mknod makes.
	return append(program{loadArg(c.first)}, when(unix.BPF_JSET, unix.S_IFCHR, verdict(notify))...)
}

func (makeDevice) perform(r *request) error {
	mode, device := uint32(r.arg(0)), uint64(uint32(r.arg(1)))
	name, err := r.pathArg()
	if err != nil {
		return err
	}
	parent, base := path.Split(name)
	dir, err := r.open(parent+".", 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	placeholder := descriptorPath(dir) + "/" + base
	if err := unix.Mknod(placeholder, unix.S_IFREG|0o600, 0); err != nil {
		return err
	}
	err = r.recorder.Device(placeholder, mode&unix.S_IFMT == unix.S_IFBLK, unix.Major(device), unix.Minor(device))
	if err != nil {
		_ = unix.Unlink(placeholder)
		return err
	}
	return unix.Chmod(placeholder, mode&0o7777&^r.status.umask)
}

type setOwner struct{}

const unchangedID = ^uint32(0)

func (setOwner) condition(c call, s *supervisor) program {
	return append(whenUnmapped(c.first, s.users), whenUnmapped(c.first+1, s.groups)...)
}

// whenUnmapped notifies if an argument may be an id that the map lacks.
func whenUnmapped(arg int, ids idMap) program {
	// Adding one wraps unchangedID round to zero.
	code := program{loadArg(arg), {Code: unix.BPF_ALU | unix.BPF_ADD | unix.BPF_K, K: 1}}
	return append(code, when(unix.BPF_JGT, ids.firstGap(), verdict(notify))...)
}

func (setOwner) perform(r *request) error {
	uid, gid := uint32(r.arg(0)), uint32(r.arg(1))
	users, groups, err := mapsOf(r.proc)
	if err != nil || (uid == unchangedID || users.covers(uid)) && (gid == unchangedID || groups.covers(gid)) {
		return errPassOn
	}
	return r.withFile(func(path string) error {
		err := r.recorder.Owner(path, uid, gid)
		// The kernel refuses attributes on a link or a pipe.
		if recorder, can := r.recorder.(OwnerRecorder); can && errors.Is(err, unix.EPERM) {
			if name, nameErr := os.Readlink(path); nameErr == nil {
				return recorder.Lchown(name, uid, gid)
			}
		}
		return err
	})
}

type setXattr struct{}

// xattrSizeMax is the kernel's XATTR_SIZE_MAX.
const xattrSizeMax = 64 << 10

func (setXattr) condition(call, *supervisor) program { return program{verdict(notify)} }

func (setXattr) perform(r *request) error {
	name, err := r.readString(r.arg(0))
	if err != nil {
		return errPassOn
	}
	privileged := strings.HasPrefix(name, "trusted.") || strings.HasPrefix(name, "security.")
	if !privileged || name == "security.capability" || r.arg(2) > xattrSizeMax {
		return errPassOn
	}
	value, err := r.read(r.arg(1), int(r.arg(2)))
	if err != nil {
		return err
	}
	return r.withFile(func(path string) error { return r.recorder.Xattr(path, name, value) })
}

type setFlags struct{}

// FS_IMMUTABLE_FL and FS_APPEND_FL.
const (
	immutableFlag   = 0x10
	appendFlag      = 0x20
	privilegedFlags = immutableFlag | appendFlag
)

func (setFlags) condition(c call, _ *supervisor) program {
	return slices.Concat(program{loadArg(c.first)},
		when(unix.BPF_JEQ, unix.FS_IOC_SETFLAGS, verdict(notify)), when(unix.BPF_JEQ, unix.FS_IOC_GETFLAGS, verdict(notify)))
}

func (setFlags) perform(r *request) error {
	if uint32(r.arg(0)) == unix.FS_IOC_GETFLAGS {
		return r.withFile(r.showFlags)
	}
	value, err := r.read(r.arg(1), 4)
	if err != nil {
		return err
	}
	flags := binary.NativeEndian.Uint32(value) & privilegedFlags
	err = r.withFile(func(path string) error { return r.recorder.Flags(path, flags) })
	if flags == 0 {
		return errPassOn
	}
	return err
}

// showFlags adds the recorded flags to the kernel's, for lsattr and for the next chattr.
func (r *request) showFlags(path string) error {
	var flags uint32
	for _, flag := range []uint32{immutableFlag, appendFlag} {
		if r.recorder.HasFlag(path, flag) {
			flags |= flag
		}
	}
	if flags == 0 {
		return errPassOn
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A filesystem without flags has none to add.
	kernels, _ := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
	return r.write(r.arg(1), binary.NativeEndian.AppendUint32(nil, kernels|flags))
}
