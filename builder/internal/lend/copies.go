package lend

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// largestSearched keeps the search from reading kernels and libraries, which no
// hook writes by hand.
const largestSearched = 4 << 20

// changedFile is a file of the image. Its content is valid only during the visit.
type changedFile struct {
	name, path string
	content    []byte
}

// fileClock returns the time as a file that changed now would get it.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // It fails only for an unknown clock.
	// Some filesystems keep whole seconds.
	return now.Sec
}

// eachChangedFile visits the regular files that have changed since a second.
func eachChangedFile(root rootfs.Root, since int64, visit func(changedFile) error) error {
	var buffer bytes.Buffer
	return filepath.WalkDir(string(root), func(path string, entry fs.DirEntry, err error) error {
		var st syscall.Stat_t
		if err == nil && entry.Type().IsRegular() && syscall.Lstat(path, &st) == nil && st.Ctim.Sec >= since && st.Size <= largestSearched {
			if err = readInto(&buffer, path); err == nil {
				err = visit(changedFile{strings.TrimPrefix(path, string(root)), path, buffer.Bytes()})
			}
		}
		// A daemon that a hook has left may remove files meanwhile.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func readInto(buffer *bytes.Buffer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer.Reset()
	_, err = buffer.ReadFrom(file)
	return err
}

// cleanCopy makes a hook's copy of a lent file what it would have been without the loan.
func (l *Lender) cleanCopy(file changedFile) error {
	content := file.content
	if !bytes.Contains(content, []byte(mark)) {
		return nil
	}
	for _, text := range [][]byte{l.trust.all, l.trust.own, l.names} {
		if len(text) > 0 {
			content = bytes.ReplaceAll(content, text, nil)
		}
	}
	switch {
	case len(content) == len(file.content):
		return nil
	case bytes.IndexByte(content, 0) >= 0:
		l.Warn(file.name + " holds the build host's CAs or /etc/hosts names, which cannot be taken out of a binary file")
		return nil
	}
	return rewrite(file.path, content)
}
