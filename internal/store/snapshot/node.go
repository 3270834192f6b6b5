// Package snapshot records what changes in a directory, and makes the same
// change again.
//
// A Tracker knows every file by its metadata and content hash. Scan finds what
// differs from the last look and can write the new content to a pack; Place
// replays such a Diff from its pack. The digest of a state leaves out the times
// that came from the clock, so writing the same files again changes nothing
// downstream.
package snapshot

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"

	"golang.org/x/sys/unix"
)

// Hash is a SHA-256 digest.
type Hash [sha256.Size]byte

func (h *Hash) toggle(other Hash) { subtle.XORBytes(h[:], h[:], other[:]) }

// Xattr is one extended attribute.
type Xattr struct{ Name, Value string }

// Node is one name in the directory, as stored. Fields may be added but never
// renamed, since packs outlive releases.
type Node struct {
	Path     string // absolute below the directory
	Mode     uint32 // st_mode
	UID, GID uint32
	ModTime  int64 // in nanoseconds
	// FromClock is set if ModTime is merely when a build wrote the file.
	FromClock bool
	Target    string
	Xattrs    []Xattr
	// LinkTo is the first name of a file that has several, unless this is it.
	LinkTo string
	// Lent is set for the Tracker's Lent file, whose content is not kept.
	Lent    bool
	Content Content
}

func (n *Node) is(kind uint32) bool { return n.Mode&unix.S_IFMT == kind }

// hasOwnContent reports whether a pack holds bytes for the node.
func (n *Node) hasOwnContent() bool { return n.is(unix.S_IFREG) && n.LinkTo == "" && !n.Lent }

// identity covers all that a program can depend on, but for the clock.
func (n *Node) identity() Hash {
	modTime := n.ModTime
	if n.FromClock {
		modTime = 0
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q %o %d %d %d %q %q %q %t %x",
		n.Path, n.Mode, n.UID, n.GID, modTime, n.Target, n.Xattrs, n.LinkTo, n.Lent, n.Content.Hash))
}

// Diff is the change from one state to the next.
type Diff struct {
	Removed []string
	// Changed has parents before their children, and a file before its links.
	Changed []Node
}

// Contents lists what the diff's pack holds.
func (d *Diff) Contents() []Content {
	var contents []Content
	for i := range d.Changed {
		if d.Changed[i].hasOwnContent() {
			contents = append(contents, d.Changed[i].Content)
		}
	}
	return contents
}
