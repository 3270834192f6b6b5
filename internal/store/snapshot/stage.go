package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/parallel"
)

// Staged is the files of a diff, checked and complete, but not yet in place.
type Staged struct {
	Diff *Diff
	dir  string
	// at is where each changed node is. It lies in its folder if that has changed
	// too, so that a new folder is placed by one rename.
	at []string
}

// Stage does all that can go wrong with a pack, before Place. It does not look at
// the directory, so it may run at any time, and beside the Tracker's other methods.
func (t *Tracker) Stage(diff *Diff, pack io.ReaderAt) (*Staged, error) {
	dir, err := os.MkdirTemp(t.Scratch, "")
	if err != nil {
		return nil, errors.Join(err, ErrUntouched)
	}
	s := &Staged{Diff: diff, dir: dir, at: make([]string, len(diff.Changed))}
	if err := t.fill(s, pack); err != nil {
		s.Discard()
		return nil, errors.Join(err, ErrUntouched)
	}
	return s, nil
}

// Discard removes whatever has not been placed.
func (s *Staged) Discard() { _ = os.RemoveAll(s.dir) }

func (t *Tracker) fill(s *Staged, pack io.ReaderAt) error {
	nodes := s.Diff.Changed
	folders := map[string]string{}
	for i := range nodes {
		if parent, nested := folders[path.Dir(nodes[i].Path)]; nested {
			s.at[i] = parent + "/" + path.Base(nodes[i].Path)
		} else {
			s.at[i] = s.dir + "/" + strconv.Itoa(i)
		}
		if nodes[i].is(unix.S_IFDIR) {
			if err := unix.Mkdir(s.at[i], 0o700); err != nil {
				return fmt.Errorf("%s: %w", nodes[i].Path, err)
			}
			folders[nodes[i].Path] = s.at[i]
		}
	}
	// Folders come last, or their files would inherit their default ACLs.
	for _, isFolder := range []bool{false, true} {
		err := parallel.Each(len(nodes), func(i int) error {
			if nodes[i].is(unix.S_IFDIR) != isFolder || nodes[i].LinkTo != "" {
				return nil
			}
			return t.stage(&nodes[i], s.at[i], pack)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// stage makes a node, or completes a folder.
func (t *Tracker) stage(node *Node, at string, pack io.ReaderAt) (err error) {
	switch {
	case node.is(unix.S_IFDIR):
	case node.is(unix.S_IFLNK):
		err = unix.Symlink(node.Target, at)
	case node.Lent:
		err = os.WriteFile(at, t.Lent.Content, 0o600)
	case node.is(unix.S_IFREG):
		var file *os.File
		if file, err = open(at, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL); err == nil {
			err = errors.Join(node.Content.Extract(pack, file), file.Close())
		}
	default:
		// A pipe, or the one device that a user namespace may make: 0:0.
		err = unix.Mknod(at, node.Mode, 0)
	}
	if err == nil {
		err = node.setMetadata(at)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", node.Path, err)
	}
	return nil
}
