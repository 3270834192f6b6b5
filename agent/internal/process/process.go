// Package process runs the programs that the agent starts. It ends them with
// their descendants when their time is up, and says why one could not start.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// pipeDelay is how long a daemon that a program left behind may hold its output open.
const pipeDelay = 2 * time.Second

// Run runs cmd and returns its exit status, or minus the signal that ended it.
// The error is set only if the program could not start.
//
// When ctx ends, the program and its descendants get SIGTERM and, after grace,
// SIGKILL.
func Run(ctx context.Context, cmd *exec.Cmd, grace time.Duration) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	cmd.WaitDelay = pipeDelay
	if err := cmd.Start(); err != nil {
		return 0, explain(cmd.Path, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
		endTree(cmd.Process, grace, exited)
		<-exited
	}
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return -int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// explain turns the kernel's misleading answers for a bad script into its cause.
func explain(path string, err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s is not installed, or not on PATH", path)
	}
	file, openErr := os.Open(path)
	if openErr != nil {
		return err
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := strings.Cut(string(head), "\n")
	switch {
	case strings.HasPrefix(line, "\ufeff"):
		return fmt.Errorf("%s starts with a byte order mark; save it without one", path)
	case strings.HasPrefix(line, "#!") && strings.HasSuffix(line, "\r"):
		return fmt.Errorf("%s has CRLF line ends; save it with LF", path)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s needs a first line such as #!/bin/sh: %w", path, syscall.ENOEXEC)
	case strings.HasPrefix(line, "#!") && errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s needs the interpreter %s, which is not installed", path, strings.TrimSpace(line[2:]))
	}
	return err
}
