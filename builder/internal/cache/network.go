package cache

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// networkWatch sorts a step's connections into those of apt, whose answers the
// repositories' indexes pin down, and all others.
type networkWatch struct {
	*subject
	mu      sync.Mutex
	seen    []stepstore.Input
	unknown string
}

// ownSources finds an apt that was not asked for packages of the image's sources.
var ownSources = regexp.MustCompile(`(?i)apt-helper|dir::etc|rootdir|--with-source|\bchangelog\b`)

// observe runs while the connection waits, so an index is never newer than the
// one that apt goes on to read.
func (w *networkWatch) observe(connection chroot.Connection) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unknown != "" {
		return
	}
	// Under emulation the program is not the first word.
	isApt := slices.ContainsFunc(connection.Command, func(word string) bool { return strings.HasPrefix(word, "/usr/lib/apt/methods/") })
	switch {
	case !w.InImage && path.Base(connection.Command[0]) == "ingot-tool":
		// Its download is the one whose digest --print-key gave.
	case !isApt || ownSources.MatchString(strings.Join(connection.Parent, " ")):
		w.unknown = path.Base(connection.Command[0])
	default:
		w.noteIndexes()
	}
}

func (w *networkWatch) noteIndexes() {
	urls := aptIndexes(rootfs.Root(w.Root))
	if len(urls) == 0 {
		w.unknown = "apt, with sources outside /etc/apt,"
	}
	for _, url := range urls {
		input := stepstore.Input{Kind: kindIndex, Name: url, Digest: w.indexes.digest(url)}
		if input.Digest == "" {
			w.unknown = cmp.Or(w.unknown, "apt, from "+download.Redact(url)+",")
		} else if !slices.Contains(w.seen, input) {
			w.seen = append(w.seen, input)
		}
	}
}

// result returns the indexes that the step used, and names any other download.
func (w *networkWatch) result() ([]stepstore.Input, string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen, w.unknown
}
