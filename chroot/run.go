package chroot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// SystemPath is the PATH of commands in an image.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Command is a program to run in the sandbox.
type Command struct {
	// Root is the image to chroot into, or empty for the host's files.
	Root string
	// Args starts with the program's path, as seen from Root.
	Args  []string
	Env   []string
	Dir   string
	Umask int
	// Stdin may be nil. Output receives both stdout and stderr.
	Stdin, Output *os.File
	// Files become descriptors 3 and up.
	Files []*os.File

	ownTerminal bool
}

// startLauncher starts the thread from which all commands are forked. They
// inherit its seccomp filter and umask, which the other threads do not have.
func (s *Sandbox) startLauncher(recorder Recorder) error {
	ready := make(chan error)
	go func() {
		runtime.LockOSThread()
		if err := unix.Unshare(unix.CLONE_FS); err != nil {
			ready <- fmt.Errorf("unshare the umask: %w", err)
			return
		}
		s.Unrecorded = s.superviseThread(recorder)
		close(ready)
		for launch := range s.launches {
			launch()
		}
	}()
	return <-ready
}

// Run runs a command and returns its status as a shell would give it. It does
// not wait for processes that the command leaves behind.
func (s *Sandbox) Run(c Command) (int, error) {
	cmd, err := s.start(c)
	if err != nil {
		return 0, err
	}
	status, err := s.finish(cmd)
	// A command that catches the signal may exit with 0 and half its work done.
	select {
	case stop := <-s.stopped:
		return 128 + int(stop.(syscall.Signal)), err
	default:
		return status, err
	}
}

func (s *Sandbox) start(c Command) (*exec.Cmd, error) {
	cmd := &exec.Cmd{
		Path: c.Args[0], Args: c.Args, Env: c.Env, Dir: c.Dir,
		Stdout: c.Output, Stderr: c.Output, ExtraFiles: c.Files,
		SysProcAttr: &syscall.SysProcAttr{Chroot: c.Root, Setsid: c.ownTerminal, Setctty: c.ownTerminal},
	}
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	if c.Root != "" && c.Dir == "" {
		cmd.Dir = "/"
	}
	started := make(chan error)
	s.launches <- func() {
		unix.Umask(c.Umask)
		started <- cmd.Start()
	}
	return cmd, <-started
}

// finish waits for a command, and leaves its files as the Recorder has them.
func (s *Sandbox) finish(cmd *exec.Cmd) (int, error) {
	status, err := wait(cmd)
	if err == nil && s.loans != nil {
		err = s.loans.settle(func() bool { return len(s.Others()) > 0 })
	}
	return status, err
}

func wait(cmd *exec.Cmd) (int, error) {
	err := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return shellStatus(exit.Sys().(syscall.WaitStatus)), nil
	}
	return 0, err
}
