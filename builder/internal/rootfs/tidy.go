package rootfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/host/removal"
)

// EnsureTmp gives the image the /tmp through which hooks pass state.
func (r Root) EnsureTmp() error {
	path, err := r.Follow("/tmp")
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return errors.Join(os.MkdirAll(path, 0o755), os.Chmod(path, 0o777|fs.ModeSticky))
}

// Tidy removes the traces of the build: /tmp's content, the text of logs, and
// root's log files. Nothing may be mounted in the image.
func (r Root) Tidy() error {
	return errors.Join(
		r.emptyTmp(),
		r.eachFile("/var/log", func(path string) error { return os.Truncate(path, 0) }),
		r.eachFile("/root", func(path string) error {
			if strings.HasSuffix(path, ".log") {
				return os.Remove(path)
			}
			return nil
		}),
	)
}

func (r Root) emptyTmp() error {
	// A /tmp that is a link leads to a folder with other uses.
	tmp, err := r.Path("/tmp")
	if info, statErr := os.Lstat(tmp); err != nil || statErr != nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(tmp)
	for _, entry := range entries {
		err = errors.Join(err, removal.All(filepath.Join(tmp, entry.Name())))
	}
	return err
}

func (r Root) eachFile(dir string, visit func(path string) error) error {
	top, err := r.Path(dir)
	if err != nil || !r.Has(dir) {
		return err
	}
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return visit(path)
	})
}
