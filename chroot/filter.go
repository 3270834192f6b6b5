package chroot

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's low half comes first, since
// every supported architecture is little-endian.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF
	// succeed returns 0 without running the call.
	succeed = unix.SECCOMP_RET_ERRNO
)

// syncCalls are skipped: a build that is cut short is thrown away, so nothing
// in it has to reach the disk.
var syncCalls = []uint32{unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNC, unix.SYS_SYNCFS, unix.SYS_SYNC_FILE_RANGE}

type program []unix.SockFilter

func load(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func loadArg(index int) unix.SockFilter { return load(argsOffset + 8*index) }

func verdict(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// when runs body if the loaded value passes the test, a BPF jump condition.
func when(test uint16, value uint32, body ...unix.SockFilter) program {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}
	return append(program{jump}, body...)
}

// buildFilter sends to the supervisor only the calls that it has a use for.
func (s *supervisor) buildFilter() program {
	// A jump reaches only 255 instructions, so none spans the list of calls.
	filter := program{
		load(archOffset), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArch, Jt: 1}, verdict(allow), load(numberOffset),
	}
	for _, number := range syncCalls {
		filter = append(filter, when(unix.BPF_JEQ, number, verdict(succeed))...)
	}
	for _, c := range interceptedCalls {
		filter = append(filter, when(unix.BPF_JEQ, c.number, append(c.operation.condition(c, s), verdict(allow))...)...)
	}
	return append(filter, verdict(allow))
}

// installFilter filters the current thread and its future children. It does
// not set no_new_privs, which would break sudo in the image.
func (s *supervisor) installFilter() (listener int, err error) {
	filter := s.buildFilter()
	fprog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&fprog)))
	if errno != 0 {
		return 0, fmt.Errorf("install a seccomp listener: %w", errno)
	}
	return int(fd), nil
}
