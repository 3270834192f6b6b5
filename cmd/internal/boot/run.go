package boot

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/ingot/ingot/internal/host/hosttool"
)

// Run runs a shell command as root once the guest has booted, and returns its
// exit status. Its output goes to Options.Stdout and Options.Stderr as it comes.
func Run(ctx context.Context, options Options, command string) (int, error) {
	m, err := prepare(options)
	if err != nil {
		return 0, err
	}
	defer m.close()
	args, undo, err := m.installService()
	if err != nil {
		return 0, err
	}
	ctx, cancel := m.limit(ctx)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	m.Notice(m.summary())
	cmd := m.command(ctx, append(args,
		"-chardev", "socket,id=console,fd=3", "-serial", "chardev:console", "-device", "virtio-serial-pci",
		"-chardev", "socket,id=output,fd=4", "-device", "virtserialport,chardev=output,name="+outputPort,
		"-chardev", "socket,id=errors,fd=5", "-device", "virtserialport,chardev=errors,name="+errorPort)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	var ours []*os.File
	ours, cmd.ExtraFiles, err = socketPairs(3)
	defer closeAll(ours)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(cmd.ExtraFiles)
	if err != nil {
		return 0, err
	}

	var screen screen
	var watcher sync.WaitGroup
	watcher.Go(func() { screen.watch(ours[0], m.ConsoleLog, abort) })
	c := conversation{output: ours[1], errors: ours[2], mark: rand.Text(), abort: abort,
		booted: showProgress(ctx, &screen, m.Progress)}
	status, err := c.hold(job(undo, command, c.mark), m.Stdout, m.Stderr)
	c.booted()
	cause := context.Cause(ctx)
	abort(nil)
	_ = cmd.Wait()
	watcher.Wait()
	if err == nil {
		return status, nil
	}
	return 0, explain(cause, c.started.Load(), cmd.ProcessState.Success(), &complaint, &screen)
}

func explain(cause error, started, exitedCleanly bool, complaint fmt.Stringer, screen *screen) error {
	switch {
	case errors.Is(cause, context.Canceled), errors.Is(cause, errOutput):
		return cause
	case cause == nil && !exitedCleanly:
		return fmt.Errorf("QEMU failed: %s", strings.TrimSpace(complaint.String()))
	case cause == nil:
		cause = errors.New("the guest powered off")
	}
	when := "before the command started"
	if started {
		when = "while the command ran"
	}
	return fmt.Errorf("%w, %s; %s", cause, when, screen.end())
}

func socketPairs(count int) (ours, theirs []*os.File, err error) {
	for range count {
		our, their, err := hosttool.SocketPair()
		if err != nil {
			return ours, theirs, err
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	return ours, theirs, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
