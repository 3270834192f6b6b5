package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/parallel"
)

// ErrUntouched marks a failure of Apply that has changed nothing.
var ErrUntouched = errors.New("nothing was changed")

// Apply makes a diff's change. The directory must be as the Tracker last saw
// it. All that can go wrong with a pack does so before the first change.
func (t *Tracker) Apply(diff *Diff, pack io.ReaderAt) error {
	staging, err := os.MkdirTemp(t.Scratch, "")
	if err != nil {
		return errors.Join(err, ErrUntouched)
	}
	defer os.RemoveAll(staging)
	staged := func(i int) string { return staging + "/" + strconv.Itoa(i) }
	if err := parallel.Each(len(diff.Changed), func(i int) error { return t.stage(&diff.Changed[i], staged(i), pack) }); err != nil {
		return errors.Join(err, ErrUntouched)
	}

	// Placing a file disturbs its folder's time, whether or not the step did.
	disturbed := map[string]bool{}
	for _, name := range slices.Backward(diff.Removed) {
		if err := os.RemoveAll(t.path(name)); err != nil {
			return err
		}
		t.forget(name)
		disturbed[path.Dir(name)] = true
	}
	for i := range diff.Changed {
		node := &tracked{Node: diff.Changed[i], identity: diff.Changed[i].identity()}
		if err := t.place(&node.Node, staged(i)); err != nil {
			return fmt.Errorf("restore %s: %w", node.Path, err)
		}
		t.remember(node)
		disturbed[node.Path], disturbed[path.Dir(node.Path)], disturbed[node.LinkTo] = true, true, true
	}
	return t.settle(disturbed)
}

func (t *Tracker) path(name string) string { return filepath.Join(t.Dir, name) }

// stage makes a node outside the directory, complete but for a folder's content.
func (t *Tracker) stage(node *Node, at string, pack io.ReaderAt) (err error) {
	switch {
	case node.LinkTo != "":
		return nil
	case node.is(unix.S_IFDIR):
		err = unix.Mkdir(at, 0o700)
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

// setMetadata keeps this order, since chown clears setuid bits and capabilities.
func (n *Node) setMetadata(at string) error {
	err := unix.Lchown(at, int(n.UID), int(n.GID))
	if !n.is(unix.S_IFLNK) {
		err = errors.Join(err, unix.Chmod(at, n.Mode&0o7777))
	}
	for _, xattr := range n.Xattrs {
		err = errors.Join(err, unix.Lsetxattr(at, xattr.Name, []byte(xattr.Value), 0))
	}
	return errors.Join(err, n.setTime(at))
}

func (n *Node) setTime(at string) error {
	when := unix.NsecToTimespec(n.ModTime)
	return unix.UtimesNanoAt(unix.AT_FDCWD, at, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
}

func (t *Tracker) place(node *Node, staged string) error {
	target, old := t.path(node.Path), t.known[node.Path]
	if old != nil && old.is(unix.S_IFDIR) && node.is(unix.S_IFDIR) {
		return errors.Join(removeXattrs(target), node.setMetadata(target))
	}
	if old != nil {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	if node.LinkTo != "" {
		return unix.Link(t.path(node.LinkTo), target)
	}
	return unix.Rename(staged, target)
}

// settle gives folders their times back and notes each inode as it now is.
func (t *Tracker) settle(names map[string]bool) error {
	var nodes []*tracked
	for name := range names {
		if node := t.known[name]; node != nil {
			nodes = append(nodes, node)
		}
	}
	err := parallel.Each(len(nodes), func(i int) error {
		node, at := nodes[i], t.path(nodes[i].Path)
		if node.is(unix.S_IFDIR) {
			if err := node.setTime(at); err != nil {
				return err
			}
		}
		var st unix.Stat_t
		err := unix.Lstat(at, &st)
		node.inode, node.changed = st.Ino, st.Ctim.Nano()
		return err
	})
	for _, node := range nodes {
		t.newest = max(t.newest, node.changed)
	}
	return errors.Join(err, t.outwaitClock())
}
