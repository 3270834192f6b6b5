// Package hosttool finds and runs programs of the host.
package hosttool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/ingot/ingot/internal/host/place"
)

// Find returns a program's path. It looks in the sbin folders too, which
// ordinary accounts often lack in PATH.
func Find(program string) (string, error) {
	for _, dir := range []string{"", "/usr/local/sbin", "/usr/sbin", "/sbin"} {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return filepath.Abs(found)
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

// Require reports a program that is missing, and how to install it.
func Require(program, debianPackage, purpose string) error {
	if _, err := Find(program); err != nil {
		// %.0w keeps the cause for errors.Is, and out of the text.
		return fmt.Errorf("%s needs %s, which is not on PATH; install it: %s%.0w", purpose, program, place.Current().Install(debianPackage), err)
	}
	return nil
}

// Pass lends a file, which need not have a name, to cmd. It returns the path
// by which the program opens it.
func Pass(cmd *exec.Cmd, file *os.File) string {
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return fmt.Sprintf("/proc/self/fd/%d", 2+len(cmd.ExtraFiles))
}

// SocketPair returns two connected sockets, one of them for a program to inherit.
func SocketPair() (ours, theirs *os.File, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// Run runs cmd, which was made with ctx, and returns what it printed. The
// program does not outlive this process, and its words are in the error.
func Run(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var printed bytes.Buffer
	cmd.Stderr = &printed
	if cmd.Stdout == nil {
		cmd.Stdout = &printed
	}
	// The signal follows the end of the thread that started the program.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := cmd.Run()
	text := string(bytes.TrimSpace(printed.Bytes()))
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, text)
	}
	return text, nil
}

// Feed is Run with what write produces as the program's standard input.
func Feed(ctx context.Context, cmd *exec.Cmd, write func(io.Writer) error) (string, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	written := make(chan error, 1)
	go func() {
		err := write(stdin)
		stdin.Close()
		written <- err
	}()
	printed, runErr := Run(ctx, cmd)
	writeErr := <-written
	// A broken pipe only echoes the end of the program, which says why.
	if errors.Is(writeErr, syscall.EPIPE) || errors.Is(writeErr, os.ErrClosed) {
		return printed, cmp.Or(runErr, writeErr)
	}
	return printed, cmp.Or(writeErr, runErr)
}
