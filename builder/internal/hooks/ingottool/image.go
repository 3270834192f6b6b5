package ingottool

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// imagePath returns where a path in the image is on the host. Links are read
// as the image would read them, so none leads outside it.
func imagePath(name string) (string, error) {
	root, err := required("TMP_MOUNT_PATH")
	if err != nil {
		return "", err
	}
	return rootfs.Root(filepath.Clean(root)).Follow(name)
}

// makeImageDir makes a folder in the image and returns its path on the host.
func makeImageDir(name string) (string, error) {
	dir, err := imagePath(name)
	if err != nil {
		return "", err
	}
	return dir, makeAll(dir)
}

// makeAll is os.MkdirAll with mode 0755 whatever the umask.
func makeAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := makeAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// writeImageFile writes a file and any missing folders above it. A new file
// gets mode 0644 whatever the umask; an existing one keeps its mode.
func writeImageFile(name string, content io.Reader) error {
	return putImageFile(name, content, os.O_TRUNC, 0o644)
}

func appendImageFile(name string, content io.Reader) error {
	return putImageFile(name, content, os.O_APPEND, 0o644)
}

func putImageFile(name string, content io.Reader, flag int, mode fs.FileMode) error {
	target, err := imagePath(name)
	if err != nil {
		return err
	}
	if err := makeAll(filepath.Dir(target)); err != nil {
		return err
	}
	// Without O_NONBLOCK, a pipe by that name would hang the build.
	file, err := os.OpenFile(target, os.O_WRONLY|syscall.O_NONBLOCK|flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.Create(target); err == nil {
			err = file.Chmod(mode)
		}
	}
	defer file.Close()
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Close()
}

// makeDirs is "mkdir PATH...": it makes folders in the image.
func makeDirs(names []string) error {
	for _, name := range names {
		if _, err := makeImageDir(name); err != nil {
			return err
		}
	}
	return nil
}

// write is "write PATH": it copies standard input to a file in the image.
func write(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: ingot-tool write PATH <CONTENT")
	}
	return writeImageFile(args[0], os.Stdin)
}

// remove is "remove PATH...": it deletes files, links and empty folders from
// the image, if they are there.
func remove(names []string) error {
	for _, name := range names {
		parent, base := path.Split(path.Clean("/" + name))
		dir, err := imagePath(parent)
		if err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(dir, base)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyIntoImage(source, name string, mode fs.FileMode) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return putImageFile(name, file, os.O_TRUNC, mode)
}
