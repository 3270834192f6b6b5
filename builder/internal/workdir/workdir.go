// Package workdir manages the folder in which a build keeps its tree and disk.
//
// A build holds a lock on its folder for as long as its sandbox lives, so the
// next build can tell what a killed one left. Folders are removed only from
// outside the build's sandbox, where none of its mounts exist.
package workdir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/host/filelock"
)

const (
	prefix = "ingot-build."
	// RemoverName is the program name that must lead to RemoveAsSandboxRoot.
	RemoverName = "ingot-remove"
)

// Dir is a locked work folder.
type Dir struct {
	Path string
	Lock *os.File
}

// Create makes a work folder in parent, after removing abandoned ones.
func Create(parent string) (*Dir, error) {
	sweep(parent)
	for {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		// Another build's sweep may win the race for the new folder.
		dir, err := lock(path)
		if err == nil || !os.IsNotExist(err) && !errors.Is(err, filelock.ErrBusy) {
			return dir, err
		}
	}
}

func lock(path string) (*Dir, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = filelock.TryLock(file); err == nil {
		_, err = os.Lstat(path)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &Dir{Path: path, Lock: file}, nil
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if dir, err := lock(filepath.Join(parent, entry.Name())); err == nil {
			// What cannot be removed now does not hinder this build.
			_ = dir.Remove()
		}
	}
}

// Remove deletes the folder, whichever of the caller's ids own its files.
func (d *Dir) Remove() error {
	defer d.Lock.Close()
	if RemoveAll(d.Path) == nil {
		return nil
	}
	if err := inNewSandbox(RemoverName, d.Path); err != nil {
		return fmt.Errorf("remove %s: %w", d.Path, err)
	}
	return nil
}

// inNewSandbox runs this program with power over the caller's subordinate ids.
// It tries again after a failure, since a signal to the process group
// reaches the helper too, and the clean-up must still happen.
func inNewSandbox(args ...string) (err error) {
	for range 3 {
		if err = runHelper(args); err == nil {
			break
		}
	}
	return err
}

func runHelper(args []string) error {
	var message strings.Builder
	helper, err := chroot.Start(context.Background(), chroot.Worker{Args: args, Stderr: &message})
	if err != nil {
		return err
	}
	if err := helper.Wait(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimSpace(message.String()), err)
	}
	return nil
}

// RemoveAsSandboxRoot is the other half of Remove.
func RemoveAsSandboxRoot(args []string) int {
	if len(args) != 1 || !strings.HasPrefix(filepath.Base(args[0]), prefix) {
		fmt.Fprintln(os.Stderr, "not a work folder")
		return 1
	}
	if err := RemoveAll(args[0]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
