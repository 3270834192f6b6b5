package lend

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// watcher sees, through inotify, which of a few files are opened, linked or
// renamed. Where inotify is refused, every file counts as opened.
type watcher struct {
	fd      int
	started bool
	ids     map[string]int
}

func (w *watcher) watch(path string) {
	if !w.started {
		w.fd, _ = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		w.started, w.ids = true, map[string]int{}
	}
	// One event is enough, and ends the watch.
	w.ids[path], _ = unix.InotifyAddWatch(w.fd, path, unix.IN_OPEN|unix.IN_ATTRIB|unix.IN_MOVE_SELF|unix.IN_ONESHOT)
}

// drain ends the watches, and tells what became of each.
func (w *watcher) drain() (opened func(path string) bool) {
	seen, ids := map[int]bool{-1: true}, w.ids
	buffer := make([]byte, 4096)
	for len(ids) > 0 {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			break
		}
		// Events about a file itself carry no name.
		for at := 0; at < n; at += unix.SizeofInotifyEvent {
			seen[int(int32(binary.NativeEndian.Uint32(buffer[at:])))] = true
		}
	}
	for _, id := range ids {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // An event may have ended it.
	}
	w.ids = map[string]int{}
	return func(path string) bool { return seen[ids[path]] }
}
