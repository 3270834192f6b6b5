package chroot

import "golang.org/x/sys/unix"

func replaceCall(pid int, entry unix.PtraceRegs, number, first, second uint64) error {
	entry.Orig_rax, entry.Rdi, entry.Rsi = number, first, second
	return unix.PtraceSetRegs(pid, &entry)
}

func repeatCall(pid int, entry unix.PtraceRegs) error {
	const instructionSize = 2
	entry.Rax, entry.Rip = entry.Orig_rax, entry.Rip-instructionSize
	return unix.PtraceSetRegs(pid, &entry)
}

func callResult(exit unix.PtraceRegs) int64 { return int64(exit.Rax) }
