package filelock

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// TakeTurn locks an entry of a shared cache. The holder removes the file on
// release, so a waiter must check that the file it locked still has the name.
func TakeTurn(ctx context.Context, path string) (unlock func(), err error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o666)
		if err != nil {
			return nil, err
		}
		err = TryLock(file)
		if err == nil && hasName(file, path) {
			return func() { os.Remove(path); file.Close() }, nil
		}
		file.Close()
		if err != nil && !errors.Is(err, ErrBusy) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func hasName(file *os.File, path string) bool {
	held, err := file.Stat()
	named, namedErr := os.Lstat(path)
	return err == nil && namedErr == nil && os.SameFile(held, named)
}
