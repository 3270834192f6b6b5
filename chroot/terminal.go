package chroot

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// RunInteractive runs a command on the worker's own stdin and stdout. If
// those are a terminal, the command gets one of its own, relayed to it: job
// control cannot span two PID namespaces.
func (s *Sandbox) RunInteractive(c Command) (int, error) {
	const stdin = 0
	if !term.IsTerminal(stdin) {
		c.Stdin, c.Output = os.Stdin, os.Stdout
		return s.Run(c)
	}
	outer, inner, err := openTerminal(c.Root)
	if err != nil {
		return 0, err
	}
	defer outer.Close()
	defer followWindowSize(outer)()
	previous, err := term.MakeRaw(stdin)
	if err != nil {
		inner.Close()
		return 0, err
	}
	defer func() { _ = term.Restore(stdin, previous) }()

	c.Stdin, c.Output, c.ownTerminal = inner, inner, true
	cmd, err := s.start(c)
	inner.Close()
	if err != nil {
		return 0, err
	}
	defer relay(outer)()
	return s.finish(cmd)
}

// openTerminal takes the terminal from the /dev/pts that the command will see.
func openTerminal(root string) (outer, inner *os.File, err error) {
	multiplexer := "/dev/ptmx"
	if root != "" {
		multiplexer = devDir + "/pts/ptmx"
	}
	fd, err := unix.Open(multiplexer, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, &os.PathError{Op: "open", Path: multiplexer, Err: err}
	}
	outer = os.NewFile(uintptr(fd), multiplexer)
	if err := unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0); err != nil {
		outer.Close()
		return nil, nil, err
	}
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
	if errno != 0 {
		outer.Close()
		return nil, nil, errno
	}
	return outer, os.NewFile(peer, "terminal"), nil
}

func followWindowSize(terminal *os.File) (stop func()) {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	_ = pty.InheritSize(os.Stdin, terminal)
	go func() {
		for range changes {
			_ = pty.InheritSize(os.Stdin, terminal)
		}
	}()
	return func() {
		signal.Stop(changes)
		close(changes)
	}
}

// relay copies both ways until stopped. It polls, since a blocked read of
// stdin would swallow the first key meant for whoever reads next.
func relay(terminal *os.File) (stop func()) {
	const pause = 100 * time.Millisecond
	stopping, stopped, drained := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(os.Stdout, terminal)
	}()
	go func() {
		defer close(stopped)
		keys := make([]byte, 4096)
		for {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: 0, Events: unix.POLLIN}}, int(pause.Milliseconds()))
			select {
			case <-stopping:
				return
			default:
			}
			if ready > 0 {
				n, err := os.Stdin.Read(keys)
				if _, _ = terminal.Write(keys[:n]); err != nil {
					return
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		select {
		case <-drained:
		case <-time.After(pause): // a background job still holds the terminal
		}
	}
}
