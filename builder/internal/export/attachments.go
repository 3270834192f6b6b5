package export

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/builder/internal/plan/packagelock"
)

// attachHookFiles adds what hooks left in a folder that mirrors the host's root.
func (e *exporter) attachHookFiles() error {
	return filepath.WalkDir(e.Attachments, func(path string, entry fs.DirEntry, err error) error {
		target := strings.TrimPrefix(path, e.Attachments)
		switch {
		case target == "" && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || entry.IsDir():
			return err
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		return e.outputs.AttachCopy(target, path)
	})
}

// attachLock has a new lock appear together with the outputs.
func (e *exporter) attachLock() error {
	if e.Plan.LockPath == "" || e.Plan.Lock != nil {
		return nil
	}
	lock := packagelock.Lock{Architecture: e.Plan.Arch, Base: e.Inputs.BaseDigest, Manager: e.Image.Packages.Manager, Packages: e.Image.Packages.List}
	if lock.Manager == "" && lock.Base == "" {
		e.Report.Warn("the lock " + e.Plan.LockPath + " pins nothing: the image has no base digest, and neither dpkg's nor rpm's packages")
	}
	return e.outputs.Attach(e.Plan.LockPath, lock.Encode())
}
