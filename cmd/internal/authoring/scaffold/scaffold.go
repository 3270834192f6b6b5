// Package scaffold writes a new element that works as it is.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/text/shellquote"
)

// In the paths and files of skeleton, NAME stands for the element's name.
//
//go:embed skeleton
var skeleton embed.FS

// validName is also valid within a hook's name, where a dot is not.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)

// Create makes the element dir, which is named by its last part and may not
// exist unless it is empty. It returns the paths of the element's files.
func Create(dir string) (files []string, err error) {
	name := filepath.Base(dir)
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name an element: use up to 100 letters, digits, - and _, starting with a letter or digit", name)
	}
	entries, err := os.ReadDir(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if _, statErr := os.Lstat(dir); len(entries) > 0 || err != nil && statErr == nil {
		return nil, fmt.Errorf("%s exists already; choose another name", dir)
	}
	err = fs.WalkDir(skeleton, "skeleton", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file := strings.ReplaceAll(strings.TrimPrefix(source, "skeleton/"), "NAME", name)
		files = append(files, file)
		return write(source, filepath.Join(dir, file), name)
	})
	if err != nil && isNew {
		_ = os.RemoveAll(dir) // Half an element would block the next attempt.
	}
	return files, err
}

func write(source, target, name string) error {
	text, err := skeleton.ReadFile(source)
	if err != nil {
		return err
	}
	content := strings.NewReplacer("DIB_NAME_", "DIB_"+strings.ToUpper(shellquote.Name(name))+"_", "NAME", name).Replace(string(text))
	mode := fs.FileMode(0o666)
	if strings.HasPrefix(content, "#!") {
		mode = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return os.WriteFile(target, []byte(content), mode)
}
