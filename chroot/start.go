package chroot

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// self names this program even after its file was replaced or deleted.
const self = "/proc/self/exe"

// Worker describes the process that runs inside the sandbox: this program,
// with Args as its whole command line.
type Worker struct {
	Args []string
	// Stdin and Stdout may be nil.
	Stdin, Stdout *os.File
	Stderr        io.Writer
	// Files become descriptors 3 and up.
	Files []*os.File
}

// Process is a running sandbox.
type Process struct {
	cmd      *exec.Cmd
	lifeline *os.File
	release  func() bool
}

// Start creates a sandbox and starts the worker in it. The sandbox ends, with
// all that runs in it, when the worker exits, ctx is done or this process dies.
func Start(ctx context.Context, worker Worker) (*Process, error) {
	inner, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer inner.Close()
	cmd := &exec.Cmd{
		Path:       self,
		Args:       append([]string{awaitMapName, fmt.Sprint(len(worker.Files))}, worker.Args...),
		Stderr:     worker.Stderr,
		ExtraFiles: append([]*os.File{inner}, worker.Files...),
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		},
	}
	if !procIsMasked() {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWPID
	}
	if worker.Stdin != nil {
		cmd.Stdin = worker.Stdin
	}
	if worker.Stdout != nil {
		cmd.Stdout = worker.Stdout
	}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return nil, explainRefusal("create namespaces", err)
	}
	p := &Process{cmd: cmd, lifeline: lifeline}
	p.release = context.AfterFunc(ctx, func() { lifeline.Close() })
	if err := p.mapIDs(); err != nil {
		lifeline.Close()
		_ = p.Wait()
		return nil, err
	}
	return p, nil
}

func (p *Process) mapIDs() error {
	caller := CurrentCaller()
	for _, kind := range idKinds {
		if err := kind.apply(p.cmd.Process.Pid, caller); err != nil {
			return err
		}
	}
	_, err := p.lifeline.Write([]byte{1})
	return err
}

// Wait returns the worker's failure, if any, once the sandbox's last process
// has ended.
func (p *Process) Wait() error {
	defer p.lifeline.Close()
	defer p.release()
	return p.cmd.Wait()
}
