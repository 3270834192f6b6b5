package chroot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Names under which this package runs the program again.
const (
	awaitMapName = "ingot-sandbox-start"
	initName     = "ingot-sandbox-init"
	copyName     = "ingot-sandbox-copy"
	holdName     = "ingot-sandbox-hold"
	moveName     = "ingot-sandbox-move"
)

const lifelineFD = 3

func init() {
	stages := map[string]func(args []string) (int, error){
		awaitMapName: awaitMap,
		initName:     runInit,
		copyName:     copyWithHostOwners,
		holdName:     hold,
		moveName:     moveProcess,
	}
	stage, ok := stages[filepath.Base(os.Args[0])]
	if !ok {
		return
	}
	status, err := stage(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[0], err)
		status = 1
	}
	os.Exit(status)
}

// awaitMap waits for the id maps. Only an exec that comes after them, as root
// of the namespace, grants capabilities.
func awaitMap(args []string) (int, error) {
	if n, _ := syscall.Read(lifelineFD, make([]byte, 1)); n != 1 {
		return 1, nil
	}
	return 0, syscall.Exec(self, append([]string{initName}, args...), os.Environ())
}

// runInit is the sandbox's first process: it starts the worker, reaps orphans,
// and takes every process down with it.
func runInit(args []string) (int, error) {
	catchStopSignals()
	syscall.CloseOnExec(lifelineFD)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("adopt orphans: %w", err)
	}
	fileCount, err := strconv.Atoi(args[0])
	if err != nil {
		return 0, err
	}
	files := []uintptr{0, 1, 2}
	for fd := lifelineFD + 1; fd <= lifelineFD+fileCount; fd++ {
		syscall.CloseOnExec(fd)
		files = append(files, uintptr(fd))
	}
	worker, err := syscall.ForkExec(self, args[1:], &syscall.ProcAttr{Env: os.Environ(), Files: files})
	if err != nil {
		return 0, err
	}
	if os.Getpid() != 1 {
		// With no PID namespace, this process must outlive a SIGKILL to the build's group.
		_ = unix.Setpgid(0, 0)
		defer endDescendants()
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		killDescendants(os.Getpid())
	}()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == worker {
			return shellStatus(status), nil
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, err
		}
	}
}

// endDescendants does what the kernel does at the end of a PID namespace.
func endDescendants() {
	for {
		switch pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WALL, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid <= 0:
			killDescendants(os.Getpid())
			time.Sleep(time.Millisecond)
		}
	}
}

// shellStatus is what $? would hold.
func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
