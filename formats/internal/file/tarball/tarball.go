// Package tarball writes a tree as a PAX archive. The bytes depend on the
// entries and the content alone: owners are numeric, and there is no access or
// change time.
package tarball

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/tree"
)

const bufferSize = 256 << 10

var typeFlags = map[tree.Type]byte{
	tree.Regular:     tar.TypeReg,
	tree.Directory:   tar.TypeDir,
	tree.Symlink:     tar.TypeSymlink,
	tree.CharDevice:  tar.TypeChar,
	tree.BlockDevice: tar.TypeBlock,
	tree.FIFO:        tar.TypeFifo,
}

// Options adjusts an archive.
type Options struct {
	// BareNames writes "etc/" for "./etc/", and no entry for the root.
	BareNames bool
	// XattrsOnly leaves out the records that repeat ACLs and SELinux labels
	// for tar --acls and --selinux, and does not escape attribute names. Both
	// are GNU tar's ways, which other readers lack.
	XattrsOnly bool
	// Progress, if set, is told how many bytes of content are written.
	Progress func(done, total int64)
}

// Write archives t, without the content of /proc and /sys.
func Write(ctx context.Context, w io.Writer, t *tree.Tree, options Options) error {
	buffered := bufio.NewWriterSize(w, bufferSize)
	a := archiver{Options: options, tree: t, out: tar.NewWriter(buffered), buffer: make([]byte, bufferSize)}
	entries := exported(t.Entries)
	for i := range entries {
		a.total += contentSize(&entries[i])
	}
	for i := range entries {
		if err := a.add(ctx, &entries[i]); err != nil {
			return fmt.Errorf("archive %s: %w", entries[i].Path, err)
		}
	}
	if err := a.out.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// exported drops what /proc and /sys hold. When that includes the first name
// of a hard-linked file, the next name takes over the content.
func exported(entries []tree.Entry) []tree.Entry {
	dropped := func(path string) bool {
		return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/")
	}
	kept := make([]tree.Entry, 0, len(entries))
	heirs := map[string]string{}
	for _, e := range entries {
		if dropped(e.Path) {
			continue
		}
		if first := e.HardLink; dropped(first) {
			if e.HardLink = heirs[first]; e.HardLink == "" {
				heirs[first] = e.Path
			}
		}
		kept = append(kept, e)
	}
	return kept
}

func contentSize(e *tree.Entry) int64 {
	if e.Type != tree.Regular || e.HardLink != "" {
		return 0
	}
	return e.Size
}

type archiver struct {
	Options
	tree        *tree.Tree
	out         *tar.Writer
	buffer      []byte
	done, total int64
}

func (a *archiver) add(ctx context.Context, e *tree.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if a.BareNames && e.Path == "/" {
		return nil
	}
	header, err := a.header(e)
	if err != nil {
		return err
	}
	if err := a.out.WriteHeader(header); err != nil || header.Size == 0 {
		return err
	}
	return a.copyContent(ctx, e)
}

func (a *archiver) name(path string) string {
	if a.BareNames {
		return path[1:]
	}
	return "." + path
}

func (a *archiver) header(e *tree.Entry) (*tar.Header, error) {
	h := &tar.Header{
		Format:   tar.FormatPAX,
		Typeflag: typeFlags[e.Type],
		Name:     a.name(e.Path),
		Linkname: e.Target,
		Size:     contentSize(e),
		Mode:     int64(e.Mode),
		Uid:      int(e.UID),
		Gid:      int(e.GID),
		ModTime:  e.ModTime,
		Devmajor: int64(e.Major),
		Devminor: int64(e.Minor),
	}
	if e.Type == tree.Directory && e.Path != "/" {
		h.Name += "/"
	}
	if e.HardLink != "" {
		h.Typeflag, h.Linkname = tar.TypeLink, a.name(e.HardLink)
	}
	// A hard link repeats the attributes, since some readers apply its header
	// to the inode, and their chown drops capabilities.
	var err error
	h.PAXRecords, err = records(e.Xattrs, a.XattrsOnly)
	return h, err
}

func (a *archiver) copyContent(ctx context.Context, e *tree.Entry) error {
	file, err := os.OpenFile(a.tree.Source(e), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for left := e.Size; ctx.Err() == nil; {
		n, err := file.Read(a.buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if n == 0 && left == 0 {
			return nil
		}
		if left -= int64(n); n == 0 || left < 0 {
			return fmt.Errorf("the file no longer has the %d bytes it was listed with", e.Size)
		}
		if _, err := a.out.Write(a.buffer[:n]); err != nil {
			return err
		}
		if a.done += int64(n); a.Progress != nil {
			a.Progress(a.done, a.total)
		}
	}
	return ctx.Err()
}
