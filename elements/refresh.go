package elements

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Refresh copies into hooksDir, which Merge has filled, the files of users'
// elements that have been edited since, and returns their paths in the tree.
// It does not look for new files.
func (s *Set) Refresh(hooksDir string) (changed []string, err error) {
	scripts := s.files.scripts()
	for _, name := range s.files.paths() {
		entry := s.files[name]
		if entry.owner.Dir == "" || !entry.mode.IsRegular() {
			continue
		}
		info, err := fs.Stat(entry.owner.FS, name)
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Equal(entry.modified) && info.Mode() == entry.mode {
			continue
		}
		entry.mode, entry.modified = info.Mode(), info.ModTime()
		target := filepath.Join(hooksDir, name)
		if err := errors.Join(os.RemoveAll(target), entry.create(name, target, scripts[name]), entry.finish(target)); err != nil {
			return changed, err
		}
		s.files[name], changed = entry, append(changed, name)
	}
	return changed, nil
}
