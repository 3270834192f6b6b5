package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/parallel"
)

// ErrUntouched marks a failure that has changed nothing.
var ErrUntouched = errors.New("nothing was changed")

// Place makes a staged diff's change. The directory must be as the Tracker last saw it.
func (t *Tracker) Place(staged *Staged) error {
	defer staged.Discard()
	diff := staged.Diff
	// Placing a file disturbs its folder's time, whether or not the step did.
	disturbed := map[string]bool{}
	for _, name := range slices.Backward(diff.Removed) {
		if err := os.RemoveAll(t.path(name)); err != nil {
			return err
		}
		t.forget(name)
		disturbed[path.Dir(name)] = true
	}
	// arrived are the folders that have come with their content.
	arrived := map[string]bool{}
	for i := range diff.Changed {
		node := &tracked{Node: diff.Changed[i], identity: diff.Changed[i].identity()}
		old := t.known[node.Path]
		if node.is(unix.S_IFDIR) && (old == nil || !old.is(unix.S_IFDIR)) && node.Path != "/" {
			arrived[node.Path] = true
		}
		if !arrived[path.Dir(node.Path)] || node.LinkTo != "" {
			if err := t.place(&node.Node, staged.at[i]); err != nil {
				return fmt.Errorf("restore %s: %w", node.Path, err)
			}
		}
		t.remember(node)
		disturbed[node.Path], disturbed[path.Dir(node.Path)], disturbed[node.LinkTo] = true, true, true
	}
	return t.settle(disturbed)
}

func (t *Tracker) path(name string) string { return filepath.Join(t.Dir, name) }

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
