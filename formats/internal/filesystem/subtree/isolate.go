package subtree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ingot/ingot/formats/tree"
)

// Isolate calls use while the part's directory holds its entries and nothing
// else, for tools that copy a whole directory. The files of other filesystems,
// and sockets, wait in the folder aside meanwhile.
func (p *Part) Isolate(aside string, use func() error) error {
	i := isolation{aside: aside, listed: make(map[string]bool, len(p.Entries))}
	for _, e := range p.Entries {
		i.listed[e.Path] = true
	}
	var err error
	for _, e := range p.Entries {
		if e.Type == tree.Directory && err == nil {
			err = i.clear(p.Source(e), e.Path)
		}
	}
	if err == nil {
		err = use()
	}
	for _, undo := range slices.Backward(i.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

type isolation struct {
	aside  string
	listed map[string]bool
	undo   []func() error
}

func (i *isolation) clear(dir, name string) error {
	if err := i.ensureDirectory(dir); err != nil {
		return err
	}
	children, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, child := range children {
		if i.listed[path.Join(name, child.Name())] {
			continue
		}
		home, away := filepath.Join(dir, child.Name()), filepath.Join(i.aside, "aside"+strconv.Itoa(len(i.undo)))
		if err := os.Rename(home, away); err != nil {
			return err
		}
		i.undo = append(i.undo, func() error { return os.Rename(away, home) })
	}
	return nil
}

// ensureDirectory makes the mount points that Split added, and their parents.
func (i *isolation) ensureDirectory(dir string) error {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = i.ensureDirectory(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o755)
		}
		if err == nil {
			i.undo = append(i.undo, func() error { return os.Remove(dir) })
		}
	} else if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is listed as a directory and is not one", dir)
	}
	return err
}
