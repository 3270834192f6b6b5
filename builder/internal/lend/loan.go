package lend

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// mark is a comment that is on, or above, all that is lent.
const mark = "# lent by the build host"

// loan is text that stands at the end of one of the image's files for a while.
// No file or folder is left with another time for it.
type loan struct {
	name string
	text []byte
	// marked finds the text in a file that a hook has edited. Without it, the
	// whole file is the loan's.
	marked *regexp.Regexp
	// start comes before the text in a file that the image lacks.
	start []byte
	mode  fs.FileMode
	// private text tells of the host, so a hook's copies lose it too.
	private bool
	// owner is a file of the package that would have made the same folders and
	// start. If the hook installs it, they stay.
	owner string
	// replaced, if set, runs last when a hook has written the file anew.
	replaced func() error

	path string
	// made is what did not exist, from the file up.
	made []string
	// unterminated is set if the file's last line had no end.
	unterminated, hadOwner bool
}

func (l *loan) make(root rootfs.Root) (err error) {
	if l.path, err = root.Follow(l.name); err != nil {
		return err
	}
	l.hadOwner = l.owner != "" && root.Has(l.owner)
	content, err := root.ReadFile(l.name)
	if errors.Is(err, fs.ErrNotExist) {
		err = l.create()
	} else if err == nil {
		if l.unterminated = len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")); l.unterminated {
			content = append(content, '\n')
		}
		err = rewrite(l.path, append(content, l.text...))
	}
	if err != nil {
		l.path = ""
		return fmt.Errorf("lend the image %s: %w", l.name, err)
	}
	return nil
}

func (l *loan) create() error {
	existing := l.path
	for ; !exists(existing); existing = filepath.Dir(existing) {
		l.made = append(l.made, existing)
	}
	return keepingTime(existing, func() error {
		return errors.Join(os.MkdirAll(filepath.Dir(l.path), 0o755), os.WriteFile(l.path, slices.Concat(l.start, l.text), l.mode))
	})
}

func (l *loan) takeBack(root rootfs.Root) error {
	if l.path == "" {
		return nil
	}
	lent, readErr := root.ReadFile(l.name)
	path, err := root.Follow(l.name)
	if err != nil {
		return err
	}
	var rest []byte
	if l.marked != nil {
		// The pattern is slow on a long text, which is mostly still where it was put.
		rest = l.marked.ReplaceAll(bytes.TrimSuffix(lent, l.text), nil)
	}
	if l.unterminated && bytes.HasSuffix(lent, l.text) {
		rest = bytes.TrimSuffix(rest, []byte("\n"))
	}
	adopted := l.owner != "" && !l.hadOwner && root.Has(l.owner)
	replaced := len(rest) == len(lent)
	switch {
	case readErr != nil || replaced:
	case l.made != nil && bytes.Equal(rest, l.start) && (len(rest) == 0 || !adopted):
		if err = remove(path); errors.Is(err, syscall.EBUSY) { // The hook has mounted something on it.
			err = rewrite(path, rest)
		}
	default:
		err = rewrite(path, rest)
	}
	if !adopted && len(l.made) > 1 && path == l.path {
		for _, dir := range l.made[1:] {
			if info, err := os.Lstat(dir); err == nil && info.IsDir() {
				_ = remove(dir) // It fails if the hook has put something there.
			}
		}
	}
	if err == nil && replaced && l.replaced != nil {
		err = l.replaced()
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// rewrite keeps the file's inode, and with it the owner, mode and attributes.
func rewrite(path string, content []byte) error {
	return keepingTime(path, func() error { return os.WriteFile(path, content, 0) })
}

func remove(path string) error {
	return keepingTime(filepath.Dir(path), func() error { return os.Remove(path) })
}

func keepingTime(path string, change func() error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return errors.Join(change(), os.Chtimes(path, time.Time{}, info.ModTime()))
}
