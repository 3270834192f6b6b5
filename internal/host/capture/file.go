// Package capture keeps what a command writes.
package capture

import (
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// File is in memory. It is no pipe, which a background process could hold open.
type File struct{ *os.File }

// NewFile returns an empty file, which the caller closes.
func NewFile() (File, error) {
	fd, err := unix.MemfdCreate("capture", unix.MFD_CLOEXEC)
	if err != nil {
		return File{}, err
	}
	return File{os.NewFile(uintptr(fd), "capture")}, nil
}

// Text returns what has been written.
func (f File) Text() (string, error) {
	data, err := io.ReadAll(io.NewSectionReader(f, 0, math.MaxInt32))
	return string(data), err
}
