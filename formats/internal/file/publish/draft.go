// Package publish makes files appear whole or not at all.
//
// A [Draft] is written without a name, so the kernel removes it however the
// process ends. On filesystems that cannot do this it has a hidden name and a
// lock, and the next draft in that folder removes those whose lock is gone.
// [Commit] names drafts in an order that never shows an image beside the
// checksum of another.
package publish

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/filelock"
)

const (
	hiddenPrefix = ".ingot-draft-"
	fileMode     = 0o644
)

// Draft is a file that does not have its name yet.
type Draft struct {
	// File is open for reading and writing.
	File   *os.File
	path   string
	hidden string // the name it has meanwhile, if any
}

// Create starts a draft of the file at path, and makes its folder.
func Create(path string) (*Draft, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	sweep(dir)
	fd, err := unix.Open(dir, unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, fileMode)
	if err != nil {
		return createHidden(path)
	}
	d := &Draft{File: os.NewFile(uintptr(fd), path), path: path}
	if _, err := os.Stat(procPath(d.File)); err != nil {
		d.Discard() // without /proc it could never be named
		return createHidden(path)
	}
	return d, nil
}

func createHidden(path string) (*Draft, error) {
	for {
		hidden := hiddenName(path)
		file, err := os.OpenFile(hidden, os.O_RDWR|os.O_CREATE|os.O_EXCL, fileMode)
		if err != nil {
			return nil, err
		}
		hold(file)
		if exists(hidden) {
			return &Draft{File: file, path: path, hidden: hidden}, nil
		}
		file.Close() // swept before it was held
	}
}

func hiddenName(path string) string {
	return filepath.Join(filepath.Dir(path), hiddenPrefix+rand.Text())
}

func procPath(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// hold keeps sweep away from a file. Where locks do not work, sweep cannot
// take one either.
func hold(file *os.File) { _ = filelock.Lock(file) }

// sweep removes the hidden drafts of processes that have ended.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), hiddenPrefix) && entry.Type().IsRegular() {
			filelock.RemoveAbandoned(filepath.Join(dir, entry.Name()))
		}
	}
}

// Discard drops the draft. After Commit it only closes the file.
func (d *Draft) Discard() {
	if d.hidden != "" {
		os.Remove(d.hidden)
		d.hidden = ""
	}
	d.File.Close()
}

// place gives the draft its name in one step, replacing what has it.
func (d *Draft) place() error {
	if d.hidden == "" {
		err := d.link(d.path)
		if !errors.Is(err, unix.EEXIST) {
			return err
		}
		// A link cannot replace, and a rename needs a name to start from.
		hold(d.File)
		hidden := hiddenName(d.path)
		if err := d.link(hidden); err != nil {
			return err
		}
		d.hidden = hidden
	}
	if err := os.Rename(d.hidden, d.path); err != nil {
		return err
	}
	d.hidden = ""
	return nil
}

func (d *Draft) link(name string) error {
	if err := unix.Linkat(unix.AT_FDCWD, procPath(d.File), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW); err != nil {
		return &os.PathError{Op: "create", Path: name, Err: err}
	}
	return nil
}
