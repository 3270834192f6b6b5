package rootfs

import (
	"io/fs"
	"os"
)

// FS returns the image's regular files and folders, with links followed as in a chroot.
func (r Root) FS() fs.FS { return files{r} }

type files struct{ root Root }

func (f files) Open(name string) (fs.File, error) {
	path, err := f.root.Follow(name)
	if err != nil {
		return nil, err
	}
	// A pipe or a device might never end.
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return os.Open(path)
}
