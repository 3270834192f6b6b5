// Package filelock takes flock locks, which the kernel releases when the holder
// closes the file or dies.
package filelock

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ErrBusy means that another process holds the lock.
const ErrBusy = unix.EWOULDBLOCK

// Lock waits until it has the file, or folder, to itself.
func Lock(file *os.File) error { return flock(file, unix.LOCK_EX) }

// TryLock is Lock, but fails with ErrBusy instead of waiting.
func TryLock(file *os.File) error { return flock(file, unix.LOCK_EX|unix.LOCK_NB) }

// IsHeld reports whether a path is locked. Callers do not hinder each other.
func IsHeld(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(flock(file, unix.LOCK_SH|unix.LOCK_NB), ErrBusy)
}

// RemoveAbandoned deletes a file that its maker held locked, if the maker has ended.
func RemoveAbandoned(path string) {
	if file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW, 0); err == nil {
		if TryLock(file) == nil {
			_ = os.Remove(path)
		}
		file.Close()
	}
}

// Open locks a file, creating it if need be. Closing the result unlocks it.
func Open(path string) (*os.File, error) { return open(path, Lock) }

// TryOpen is Open, but fails with ErrBusy instead of waiting.
func TryOpen(path string) (*os.File, error) { return open(path, TryLock) }

func open(path string, lock func(*os.File) error) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func flock(file *os.File, how int) error {
	for {
		switch err := unix.Flock(int(file.Fd()), how); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return fmt.Errorf("lock %s: %w", file.Name(), err)
		}
	}
}
