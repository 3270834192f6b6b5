package normalise

import (
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/tree"
)

// Times makes no entry newer than epoch. Python's bytecode names the time of
// its source, so it is edited to stay exactly as valid as it was.
func Times(t *tree.Tree, epoch time.Time) error {
	sources := map[string]time.Time{}
	for _, e := range t.Entries {
		if e.Type == tree.Regular && strings.HasSuffix(e.Path, ".py") {
			sources[e.Path] = e.ModTime
		}
	}
	for i := range t.Entries {
		e := &t.Entries[i]
		if extension := path.Ext(e.Path); e.Type == tree.Regular && e.HardLink == "" && (extension == ".pyc" || extension == ".pyo") {
			if err := redateBytecode(t, e, sources, epoch); err != nil {
				return fmt.Errorf("set the time in %s: %w", e.Path, err)
			}
		}
		e.ModTime = clamp(e.ModTime, epoch)
	}
	return nil
}

func clamp(t, epoch time.Time) time.Time {
	if t.After(epoch) {
		return epoch
	}
	return t
}

// sourceOf follows PEP 3147, and the older way of bytecode beside its source.
func sourceOf(bytecode string) string {
	dir, name := path.Split(bytecode)
	module, _, _ := strings.Cut(name, ".")
	return strings.TrimSuffix(dir, "__pycache__/") + module + ".py"
}

// linkedSource finds a source that is a link, as Debian's sitecustomize.py is.
func linkedSource(t *tree.Tree, name string, sources map[string]time.Time) (time.Time, bool) {
	target, err := rootfs.Root(t.Dir).Follow(name)
	modified, found := sources[strings.TrimPrefix(target, t.Dir)]
	return modified, found && err == nil
}

func redateBytecode(t *tree.Tree, e *tree.Entry, sources map[string]time.Time, epoch time.Time) error {
	const headerSize = 12
	if e.Size < headerSize {
		return nil
	}
	file, err := os.OpenFile(t.Source(e), os.O_RDWR|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return err
	}
	offset, dated := timeOffset(header)
	if !dated {
		return nil
	}
	source, found := sources[sourceOf(e.Path)]
	if !found {
		source, found = linkedSource(t, sourceOf(e.Path), sources)
	}
	named, clamped := binary.LittleEndian.Uint32(header[offset:]), uint32(clamp(source, epoch).Unix())
	wanted := named
	switch {
	case found && named == uint32(source.Unix()):
		wanted = clamped
	case int64(named) >= epoch.Unix():
		// It is stale or has no source, and must not turn valid by chance.
		wanted = ^uint32(0)
	}
	if wanted != named {
		clear(e.SHA256[:])
		_, err = file.WriteAt(binary.LittleEndian.AppendUint32(nil, wanted), offset)
	}
	return err
}

// timeOffset says where a header has its source's time. Since PEP 552 it has
// flags first, and may hold a hash instead.
func timeOffset(header [12]byte) (offset int64, dated bool) {
	const firstWithFlags, firstOfPython2, hashBased = 3392, 20121, 1
	switch magic := binary.LittleEndian.Uint16(header[:]); {
	case string(header[2:4]) != "\r\n":
		return 0, false
	case magic < firstWithFlags || magic >= firstOfPython2:
		return 4, true
	}
	return 8, header[4]&hashBased == 0
}
