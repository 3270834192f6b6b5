package ingottool

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// mountPoint is "mount-point PATH": it makes a folder in the image and prints
// its path on the host.
func mountPoint(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: ingot-tool mount-point PATH")
	}
	dir, err := makeImageDir(args[0])
	if err == nil {
		_, err = fmt.Println(dir)
	}
	return err
}

// copyOut is "copy-out PATH FILE": it copies a file of the image to the host.
// An earlier FILE stays until the copy is whole.
func copyOut(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: ingot-tool copy-out PATH FILE")
	}
	path, err := imagePath(args[0])
	if err != nil {
		return err
	}
	source, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("read the image's %s: %w", args[0], errors.Unwrap(err))
	}
	defer source.Close()
	partial, err := os.CreateTemp(filepath.Dir(args[1]), ".ingot-copy-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, source)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), args[1])
}
