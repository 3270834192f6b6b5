package publish

import (
	"time"

	"golang.org/x/sys/unix"
)

const writebackInterval = 50 * time.Millisecond

// WriteBehind has the content written out as it comes, so that Commit waits
// less. After stop, what is left is still on its way.
func (d *Draft) WriteBehind() (stop func()) {
	fd, err := unix.FcntlInt(d.File.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	stopped := make(chan struct{})
	go func() {
		defer unix.Close(fd)
		for running := true; running; {
			select {
			case <-stopped:
				running = false
			case <-time.After(writebackInterval):
			}
			_ = unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WRITE)
		}
	}()
	return func() { close(stopped) }
}
