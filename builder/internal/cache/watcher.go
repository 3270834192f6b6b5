package cache

import (
	"bytes"
	"encoding/binary"
	"path"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/buildrecord"
)

const changeEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE

// watcher sees, through inotify, which files of a small tree are opened.
type watcher struct {
	fd   int
	dirs map[int32]string
	// blind is set once some folder could not be watched.
	blind bool
}

func (w *watcher) watch(dir, name string) {
	if w.dirs == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		w.fd, w.dirs, w.blind = fd, map[int32]string{}, err != nil
	}
	if w.blind {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, dir, unix.IN_OPEN|changeEvents)
	w.dirs[int32(id)], w.blind = name, err != nil
}

// drain returns the names opened since the last call, or nil if it lost count.
func (w *watcher) drain() (opened map[string]bool, obstacle *buildrecord.Cause) {
	if w.blind {
		return nil, &buildrecord.Cause{Kind: buildrecord.Unwatchable}
	}
	opened = map[string]bool{}
	overflowed := false
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			break
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var event unix.InotifyEvent
			header, _ := binary.Decode(rest, binary.NativeEndian, &event)
			name := bytes.TrimRight(rest[header:header+int(event.Len)], "\x00")
			rest = rest[header+int(event.Len):]
			switch {
			case event.Mask&unix.IN_Q_OVERFLOW != 0:
				overflowed = true
			case event.Mask&changeEvents != 0:
				obstacle = &buildrecord.Cause{Kind: buildrecord.HooksEdited}
			default:
				opened[path.Join(w.dirs[event.Wd], string(name))] = true
			}
		}
	}
	if overflowed {
		return nil, obstacle
	}
	return opened, obstacle
}
