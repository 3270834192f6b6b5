package chroot

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// switchAccount is setuid and its kin, by which su, sudo and daemons take on an
// account. A namespace's map cannot grow, so for an id that it lacks the process
// is first moved to a nested namespace in which a spare id stands for it.
type switchAccount struct {
	group bool
	// count is how many ids the call takes, or absent for a list.
	count int
}

func (op switchAccount) condition(c call, s *supervisor) (code program) {
	if op.count == absent {
		return program{verdict(notify)}
	}
	for i := range op.count {
		code = append(code, whenUnmapped(c.first+i, op.among(s.users, s.groups))...)
	}
	return code
}

func (op switchAccount) among(users, groups idMap) idMap {
	if op.group {
		return groups
	}
	return users
}

func (op switchAccount) perform(r *request) error {
	users, groups, err := mapsOf(r.proc)
	missing := slices.DeleteFunc(op.ids(r), func(id uint32) bool { return id == unchangedID || op.among(users, groups).covers(id) })
	// A process that could not be moved makes its call again, and must then fail.
	if err == nil && len(missing) > 0 && r.loans != nil && r.unmovable != r.pid {
		if r.move(missing) != nil {
			r.unmovable = r.pid
		}
	}
	return errPassOn
}

func (op switchAccount) ids(r *request) (ids []uint32) {
	for i := range op.count {
		ids = append(ids, uint32(r.arg(i)))
	}
	// The kernel's NGROUPS_MAX.
	const mostGroups = 65536
	if count := uint32(r.arg(0)); op.count == absent && count <= mostGroups {
		list, _ := r.read(r.arg(1), 4*int(count))
		for ; len(list) >= 4; list = list[4:] {
			ids = append(ids, binary.NativeEndian.Uint32(list))
		}
	}
	return ids
}

// move puts the caller in a namespace that has these ids, and all its image's accounts.
func (r *request) move(ids []uint32) error {
	root, err := os.Readlink(r.proc + "/root")
	if err != nil {
		return err
	}
	if root == "/" {
		return errors.New("ids are lent only in an image")
	}
	users, groups, err := r.loans.lend(root, ids, r.users, r.groups)
	if err != nil {
		return err
	}
	namespace, err := newUserNamespace(users, groups)
	if err != nil {
		return err
	}
	defer namespace.Close()
	// The kernel's struct seccomp_notif_addfd.
	add := struct {
		id                               uint64
		flags, source, target, openFlags uint32
	}{id: r.id, source: uint32(namespace.Fd()), openFlags: unix.O_CLOEXEC}
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(r.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add)))
	if errno != 0 {
		return errno
	}
	// If this process traced its own child, the stops would reach Run's wait.
	return (&exec.Cmd{Path: self, Args: []string{moveName, strconv.Itoa(r.pid), strconv.Itoa(int(fd))}}).Run()
}

func newUserNamespace(users, groups idMap) (*os.File, error) {
	holder := &exec.Cmd{Path: self, Args: []string{holdName}, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: users.forExec(), GidMappings: groups.forExec(), GidMappingsEnableSetgroups: true,
	}}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	defer func() {
		_ = holder.Process.Kill()
		_ = holder.Wait()
	}()
	return os.Open("/proc/" + strconv.Itoa(holder.Process.Pid) + "/ns/user")
}

// hold keeps a namespace alive until it is killed.
func hold([]string) (int, error) {
	for {
		_ = unix.Pause()
	}
}
