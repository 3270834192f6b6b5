package chroot

import "golang.org/x/sys/unix"

// absent marks an argument that a call does not have.
const absent = -1

// call says where a system call keeps its arguments.
type call struct {
	number    uint32
	operation operation
	// fd is the file or, with a path, the directory that the path starts from.
	fd, path int
	// first is the first argument of the operation itself.
	first    int
	atFlags  int
	noFollow bool
}

// operation is one thing that the supervisor does in a command's place, or watches.
type operation interface {
	// condition is filter code that returns notify if the call needs the supervisor.
	condition(c call, s *supervisor) program
	// perform carries the call out, or returns errPassOn to leave it to the kernel.
	perform(r *request) error
}

var interceptedCalls = append([]call{
	{unix.SYS_MKNODAT, makeDevice{}, 0, 1, 2, absent, true},
	{unix.SYS_FCHOWNAT, setOwner{}, 0, 1, 2, 4, false},
	{unix.SYS_FCHOWN, setOwner{}, 0, absent, 1, absent, false},
	{unix.SYS_SETXATTR, setXattr{}, absent, 0, 1, absent, false},
	{unix.SYS_LSETXATTR, setXattr{}, absent, 0, 1, absent, true},
	{unix.SYS_FSETXATTR, setXattr{}, 0, absent, 1, absent, false},
	{unix.SYS_IOCTL, setFlags{}, 0, absent, 1, absent, false},
	{unix.SYS_CONNECT, reachNetwork{}, absent, absent, 1, absent, false},
	{unix.SYS_SENDTO, reachNetwork{}, absent, absent, 4, absent, false},
	{unix.SYS_UNAME, showHostName{}, absent, absent, 0, absent, false},
	{unix.SYS_SETUID, switchAccount{false, 1}, absent, absent, 0, absent, false},
	{unix.SYS_SETREUID, switchAccount{false, 2}, absent, absent, 0, absent, false},
	{unix.SYS_SETRESUID, switchAccount{false, 3}, absent, absent, 0, absent, false},
	{unix.SYS_SETFSUID, switchAccount{false, 1}, absent, absent, 0, absent, false},
	{unix.SYS_SETGID, switchAccount{true, 1}, absent, absent, 0, absent, false},
	{unix.SYS_SETREGID, switchAccount{true, 2}, absent, absent, 0, absent, false},
	{unix.SYS_SETRESGID, switchAccount{true, 3}, absent, absent, 0, absent, false},
	{unix.SYS_SETFSGID, switchAccount{true, 1}, absent, absent, 0, absent, false},
	{unix.SYS_SETGROUPS, switchAccount{true, absent}, absent, absent, 0, absent, false},
}, legacyCalls...)
