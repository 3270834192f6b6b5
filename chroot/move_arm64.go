package chroot

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func replaceCall(pid int, entry unix.PtraceRegs, number, first, second uint64) error {
	// The kernel has read the number already, and keeps it in NT_ARM_SYSTEM_CALL.
	const systemCallSet = 0x404
	value := int32(number)
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(&value)), Len: uint64(unsafe.Sizeof(value))}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SETREGSET, uintptr(pid), systemCallSet, uintptr(unsafe.Pointer(&vector)), 0, 0)
	if errno != 0 {
		return errno
	}
	entry.Regs[0], entry.Regs[1] = first, second
	return unix.PtraceSetRegs(pid, &entry)
}

func repeatCall(pid int, entry unix.PtraceRegs) error {
	const instructionSize = 4
	entry.Pc -= instructionSize
	return unix.PtraceSetRegs(pid, &entry)
}

func callResult(exit unix.PtraceRegs) int64 { return int64(exit.Regs[0]) }
