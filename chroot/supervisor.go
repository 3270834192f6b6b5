package chroot

import (
	"errors"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errPassOn leaves a call to the kernel after all.
var errPassOn = errors.New("pass the call on")

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id         uint64
	pid, flags uint32
	number     uint32
	arch       uint32
	address    uint64
	args       [6]uint64
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// supervisor answers the calls that the filter holds up. It is a convenience
// for hooks, not a defence against them.
type supervisor struct {
	*Sandbox
	listener      int
	recorder      Recorder
	users, groups idMap
	// unmovable is the last process that switchAccount failed on.
	unmovable int
}

// superviseThread filters the current thread and serves its descendants.
func (sandbox *Sandbox) superviseThread(recorder Recorder) (err error) {
	s := supervisor{Sandbox: sandbox, recorder: recorder}
	if owners, can := recorder.(OwnerRecorder); can {
		sandbox.loans = newLoans(owners)
	}
	if s.users, s.groups, err = mapsOf(ownProc); err != nil {
		return err
	}
	if s.listener, err = s.installFilter(); err != nil {
		return err
	}
	go s.serve()
	return nil
}

func (s *supervisor) serve() {
	// Once the listener is closed, calls fail instead of hanging.
	defer unix.Close(s.listener)
	for {
		var n notification
		switch s.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
		case 0:
			reply := s.answer(&n)
			// This fails only if the caller has gone meanwhile.
			_ = s.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
		case unix.EINTR, unix.ENOENT:
		default:
			return
		}
	}
}

func (s *supervisor) ioctl(code uintptr, data unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), code, uintptr(data))
	return errno
}

func (s *supervisor) answer(n *notification) response {
	reply := response{id: n.id}
	switch err := s.perform(n); {
	case errors.Is(err, errPassOn):
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		errno := unix.EPERM
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	return reply
}

func (s *supervisor) perform(n *notification) error {
	pid := strconv.Itoa(int(n.pid))
	status, err := readStatus(pid)
	c := interceptedCalls[slices.IndexFunc(interceptedCalls, func(c call) bool { return c.number == n.number })]
	switch c.operation.(type) {
	case reachNetwork, showHostName:
	default:
		// Only root may do what the other operations do.
		if err != nil || status.effectiveUID != 0 {
			return errPassOn
		}
	}
	return c.operation.perform(&request{supervisor: s, id: n.id, pid: int(n.pid), call: c, args: n.args, proc: "/proc/" + pid, status: status})
}
