package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/parallel"
	"github.com/ingot/ingot/internal/host/walk"
)

// Tracker follows one directory, in which nothing is mounted.
type Tracker struct {
	Dir string
	// Scratch is a folder of the Tracker's own on the same mount as Dir.
	Scratch string
	// Since is when the work on Dir began.
	Since time.Time
	// Skip reports the paths that are no part of the state.
	Skip func(path string) bool
	// Lent is a file that holds the host's data. While it has that content it
	// counts the same on every host, and is restored with the host's own.
	Lent struct {
		Path    string
		Content []byte
	}

	// Author, which may be nil, names who has changed a file at some time.
	Author func(changeTime int64) string

	// Journal lists every change that the Tracker has seen or made, in order.
	Journal []Change

	known  map[string]*tracked
	digest Hash
	// clockTimes are the times that earlier builds took from their clocks.
	clockTimes map[int64]bool
	// newest is the latest change time that was seen.
	newest int64
	scans  int
}

// tracked is a node and the signs by which a change to it shows.
type tracked struct {
	Node
	identity Hash
	inode    uint64
	changed  int64 // ctime
	seenIn   int
	author   string
	// During a scan, these mark a file that has several names, and one that has changed.
	linked, differs bool
}

// Digest identifies the state, without the paths for which ignore, which may
// be nil, is true.
func (t *Tracker) Digest(ignore func(path string) bool) Hash {
	digest := t.digest
	if ignore != nil {
		for path, node := range t.known {
			if ignore(path) {
				digest.toggle(node.identity)
			}
		}
	}
	return digest
}

// ContentHash returns the SHA-256 of a regular file as of the last scan.
func (t *Tracker) ContentHash(path string) (Hash, bool) {
	node := t.known[path]
	if node == nil || !node.is(unix.S_IFREG) || node.Lent || node.Content.Sparse {
		return Hash{}, false
	}
	return node.Content.Hash, true
}

func (t *Tracker) forget(path string) {
	if old := t.known[path]; old != nil {
		t.digest.toggle(old.identity)
		delete(t.known, path)
		t.note(path, Hash{})
	}
}

func (t *Tracker) remember(node *tracked) {
	t.noteAuthor(node)
	if t.known == nil {
		t.known, t.clockTimes = map[string]*tracked{}, map[int64]bool{}
	}
	if node.FromClock {
		t.clockTimes[node.ModTime] = true
	}
	old := t.known[node.Path]
	if old != nil {
		t.digest.toggle(old.identity)
	}
	if old == nil || old.identity != node.identity {
		t.note(node.Path, node.identity)
	}
	t.known[node.Path] = node
	t.digest.toggle(node.identity)
	t.newest = max(t.newest, node.changed)
}

// Scan returns what has changed since the last Scan or Place, and writes the
// content of that to pack, which may be nil.
func (t *Tracker) Scan(pack *Pack) (*Diff, error) { return t.ScanEach(pack, func(*Node) {}) }

// ScanEach also shows each changed node to see, from several goroutines. That
// happens right after a file was hashed, so see finds it in the page cache.
func (t *Tracker) ScanEach(pack *Pack, see func(*Node)) (*Diff, error) {
	t.scans++
	suspects, err := t.suspects()
	if err != nil {
		return nil, err
	}
	err = parallel.Each(len(suspects), func(i int) error {
		err := t.describe(suspects[i], pack)
		if err == nil && suspects[i].LinkTo == "" {
			t.compare(suspects[i], see)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	diff := &Diff{}
	for _, node := range suspects {
		if node.LinkTo != "" {
			first := t.known[node.LinkTo]
			node.Content, node.Lent = first.Content, first.Lent
			t.compare(node, see)
		}
		if node.differs {
			diff.Changed = append(diff.Changed, node.Node)
		}
		t.remember(node)
	}
	for path, node := range t.known {
		if node.seenIn != t.scans {
			diff.Removed = append(diff.Removed, path)
			t.forget(path)
		}
	}
	slices.Sort(diff.Removed)
	return diff, t.outwaitClock()
}

// compare completes a described node, and sets it against the last look.
func (t *Tracker) compare(node *tracked, see func(*Node)) {
	node.FromClock = t.isFromClock(node.ModTime)
	node.identity = node.Node.identity()
	old := t.known[node.Path]
	if node.differs = old == nil || old.identity != node.identity || old.ModTime != node.ModTime; node.differs {
		see(&node.Node)
	}
}

func (t *Tracker) isFromClock(nanoseconds int64) bool {
	// Files get their times from a coarser clock, and some programs drop fractions.
	const slack = 2 * time.Second
	when := time.Unix(0, nanoseconds)
	return t.clockTimes[nanoseconds] || when.After(t.Since.Add(-slack)) && time.Until(when) < slack
}

// outwaitClock returns once a change would get a later ctime than any seen.
// Within one tick of the filesystem's clock, it would pass unnoticed.
func (t *Tracker) outwaitClock() error {
	const patience = 3 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		var st unix.Stat_t
		if err := errors.Join(unix.Chmod(t.Scratch, 0o700), unix.Stat(t.Scratch, &st)); err != nil || st.Ctim.Nano() > t.newest {
			return err
		}
	}
	return errors.New("the clock has gone backwards")
}

// suspects returns the names whose inode has changed, and marks the others as seen.
func (t *Tracker) suspects() ([]*tracked, error) {
	candidates, err := walk.Tree(t.Dir, t.Skip, func(path string, st *unix.Stat_t) (*tracked, error) {
		// Which name of a file is its first shows only once all are in order.
		linked := st.Mode&unix.S_IFMT != unix.S_IFDIR && st.Nlink > 1
		if !linked && t.seeUnchanged(path, st.Ino, st.Ctim.Nano(), "") {
			return nil, nil
		}
		return &tracked{
			Node:  Node{Path: path, Mode: st.Mode, UID: st.Uid, GID: st.Gid, ModTime: st.Mtim.Nano()},
			inode: st.Ino, changed: st.Ctim.Nano(), seenIn: t.scans, linked: linked,
		}, nil
	})
	firstName := map[uint64]string{}
	return slices.DeleteFunc(candidates, func(node *tracked) bool {
		if !node.linked {
			return false
		}
		if node.LinkTo = firstName[node.inode]; node.LinkTo == "" {
			firstName[node.inode] = node.Path
		}
		return t.seeUnchanged(node.Path, node.inode, node.changed, node.LinkTo)
	}), err
}

func (t *Tracker) seeUnchanged(path string, inode uint64, changed int64, linkTo string) bool {
	old := t.known[path]
	unchanged := old != nil && old.inode == inode && old.changed == changed && old.LinkTo == linkTo
	if unchanged {
		old.seenIn = t.scans
	}
	return unchanged
}

// describe fills in what takes more than a stat.
func (t *Tracker) describe(node *tracked, pack *Pack) (err error) {
	path := filepath.Join(t.Dir, node.Path)
	if node.Xattrs, err = readXattrs(path); err != nil {
		return fmt.Errorf("read the attributes of %s: %w", node.Path, err)
	}
	if node.is(unix.S_IFLNK) {
		node.Target, err = os.Readlink(path)
	}
	if !node.hasOwnContent() {
		return err
	}
	file, err := open(path, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if node.Path == t.Lent.Path {
		if content, err := (*Pack)(nil).Add(file); err == nil && content.Hash == sha256.Sum256(t.Lent.Content) {
			node.Lent = true
			return nil
		}
	}
	node.Content, err = pack.Add(file)
	return err
}

// open skips what os.OpenFile does for pipes, which is slow for many small files.
func open(path string, flags int) (*os.File, error) {
	fd, err := unix.Open(path, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}
