package mkfs

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// withoutSync calls run on a thread whose child processes return from fsync at
// once. mke2fs and debugfs sync with no option against it, which would make
// the build wait for a scratch file to reach the host's disk.
func withoutSync(run func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked, so that the filter ends with the thread.
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// Go keeps the main thread alive, so use another.
			withoutSync(run)
			runtime.UnlockOSThread()
			return
		}
		skipFsync()
		run()
	}()
	<-done
}

// auditArch is the AUDIT_ARCH value of each little-endian 64-bit host.
var auditArch = map[string]uint32{
	"amd64":   unix.AUDIT_ARCH_X86_64,
	"arm64":   unix.AUDIT_ARCH_AARCH64,
	"ppc64le": unix.AUDIT_ARCH_PPC64LE,
	"riscv64": unix.AUDIT_ARCH_RISCV64,
}

// skipFsync ignores failure, which costs only time.
func skipFsync() {
	const (
		load, jumpIfEqual, verdict = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
		numberAt, archAt           = 0, 4 // in struct seccomp_data
	)
	filter := []unix.SockFilter{
		{Code: load, K: archAt},
		{Code: jumpIfEqual, K: auditArch[runtime.GOARCH], Jf: 3},
		{Code: load, K: numberAt},
		{Code: jumpIfEqual, K: unix.SYS_FSYNC, Jf: 1},
		{Code: verdict, K: unix.SECCOMP_RET_ERRNO}, // with errno 0
		{Code: verdict, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_, _, _ = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	}
}
