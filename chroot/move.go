package chroot

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// moveProcess makes a process that waits in a system call first enter the user
// namespace behind one of its descriptors, which it can only do for itself.
func moveProcess(args []string) (int, error) {
	var pid int
	var fd uint64
	if _, err := fmt.Sscan(strings.Join(args, " "), &pid, &fd); err != nil {
		return 0, err
	}
	// The tracer is a thread.
	runtime.LockOSThread()
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(pid), 0, unix.PTRACE_O_TRACESYSGOOD, 0, 0); errno != 0 {
		return 0, errno
	}
	// The interrupted call starts anew when the process goes on.
	if err := unix.PtraceInterrupt(pid); err != nil {
		return 0, err
	}
	if status, err := awaitStop(pid); err != nil {
		return 0, err
	} else if status>>16 != unix.PTRACE_EVENT_STOP {
		// A signal came first, and must not be lost. The call will be made again.
		return 0, unix.Kill(pid, status.StopSignal())
	}
	// Entering a namespace resets these, among them "keep capabilities".
	secureBits, err := interject(pid, unix.SYS_PRCTL, unix.PR_GET_SECUREBITS, 0)
	if err == nil {
		_, err = interject(pid, unix.SYS_SETNS, fd, unix.CLONE_NEWUSER)
	}
	if err == nil {
		_, err = interject(pid, unix.SYS_PRCTL, unix.PR_SET_SECUREBITS, secureBits)
	}
	_, closeErr := interject(pid, unix.SYS_CLOSE, fd, 0)
	// This process's exit lets the other go on.
	return 0, errors.Join(err, closeErr)
}

// interject makes a traced process run a system call ahead of its next one.
func interject(pid int, number, first, second uint64) (uint64, error) {
	var entry, exit unix.PtraceRegs
	if err := errors.Join(runToCallBoundary(pid), unix.PtraceGetRegs(pid, &entry)); err != nil {
		return 0, err
	}
	err := errors.Join(replaceCall(pid, entry, number, first, second), runToCallBoundary(pid), unix.PtraceGetRegs(pid, &exit), repeatCall(pid, entry))
	result := callResult(exit)
	if err == nil && result < 0 {
		err = unix.Errno(-result)
	}
	return uint64(result), err
}

// runToCallBoundary lets a stopped process run until it enters or leaves a system call.
func runToCallBoundary(pid int) error {
	// PTRACE_O_TRACESYSGOOD marks those stops so.
	const boundary = unix.SIGTRAP | 0x80
	for deliver := 0; ; {
		if err := unix.PtraceSyscall(pid, deliver); err != nil {
			return err
		}
		status, err := awaitStop(pid)
		if err != nil || status.StopSignal() == boundary {
			return err
		}
		if deliver = int(status.StopSignal()); status>>16 == unix.PTRACE_EVENT_STOP {
			deliver = 0
		}
	}
}

func awaitStop(pid int) (status unix.WaitStatus, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, &status, unix.WALL, nil)
	}
	return status, err
}
