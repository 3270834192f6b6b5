// Package capture takes what a command writes, in a file in memory. A pipe
// would not do, since a background process could hold it open.
package capture

import (
	"io"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// File is to be handed to the command, and closed afterwards.
type File struct{ *os.File }

// New returns an empty file.
func New() (File, error) {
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
