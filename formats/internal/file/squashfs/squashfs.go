// Package squashfs writes a tree as a SquashFS image. mksquashfs reads a tar
// stream rather than the directory, so owners, devices and attributes come
// from the tree's entries.
package squashfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/formats/internal/file/tarball"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/host/hosttool"
)

const program = "mksquashfs"

// Options adjusts an image.
type Options struct {
	Created time.Time
	// Log is told of each attribute that the format cannot hold.
	Log      func(line string)
	Progress func(done, total int64)
}

// Require reports a mksquashfs that is missing, or too old to read tar.
func Require() error {
	if err := hosttool.Require(program, "squashfs-tools", "-t squashfs"); err != nil {
		return err
	}
	if olderThan(4, 5) {
		return errors.New("-t squashfs needs mksquashfs 4.5 or later; upgrade squashfs-tools")
	}
	return nil
}

func olderThan(major, minor int) bool {
	banner, _ := exec.Command(program, "-version").Output()
	found := make([]int, 2)
	_, err := fmt.Sscanf(string(banner), program+" version %d.%d", &found[0], &found[1])
	return err == nil && slices.Compare(found, []int{major, minor}) < 0
}

// Write packs t, without the content of /proc and /sys, into the empty file out.
func Write(ctx context.Context, out *os.File, t *tree.Tree, options Options) error {
	root := t.Entries[0]
	cmd := exec.CommandContext(ctx, program, "-")
	cmd.Args = append(cmd.Args, hosttool.Pass(cmd, out),
		"-tar", "-comp", "xz", "-noappend", "-exports", "-exit-on-error", "-quiet", "-no-progress",
		"-mem", "256M", // by default it takes a quarter of the host's
		"-root-time", seconds(root.ModTime),
		"-root-mode", fmt.Sprintf("%o", root.Mode),
		"-root-uid", fmt.Sprint(root.UID),
		"-root-gid", fmt.Sprint(root.GID))
	// Reading tar, version 4.5 gives the root the clock's time and its own ids,
	// whatever it is told. The variable caps every time, that one included.
	cmd.Env = append(os.Environ(), "SOURCE_DATE_EPOCH="+seconds(newest(t, options.Created)))
	if (int(root.UID) != os.Getuid() || int(root.GID) != os.Getgid()) && olderThan(4, 6) {
		options.Log(fmt.Sprintf("Warning: mksquashfs before 4.6 cannot give / of the squashfs output to %d:%d", root.UID, root.GID))
	}
	printed, err := hosttool.Feed(ctx, cmd, func(w io.Writer) error {
		return tarball.Write(ctx, w, storable(t, options.Log), tarball.Options{BareNames: true, XattrsOnly: true, Progress: options.Progress})
	})
	for line := range strings.Lines(printed) {
		options.Log(program + ": " + strings.TrimSpace(line))
	}
	return err
}

func newest(t *tree.Tree, latest time.Time) time.Time {
	for i := range t.Entries {
		if modified := t.Entries[i].ModTime; modified.After(latest) {
			latest = modified
		}
	}
	return latest
}

// clamp brings a time into the range of whole seconds that the format has.
func clamp(t time.Time) time.Time { return time.Unix(min(max(t.Unix(), 0), math.MaxUint32), 0) }

func seconds(t time.Time) string { return fmt.Sprint(clamp(t).Unix()) }

// storable returns t without what the image cannot hold. That is no error,
// since systemd gives nearly every image an ACL on its journal.
func storable(t *tree.Tree, log func(string)) *tree.Tree {
	entries := slices.Clone(t.Entries)
	for i := range entries {
		e := &entries[i]
		e.ModTime = clamp(e.ModTime)
		e.Xattrs = slices.DeleteFunc(slices.Clone(e.Xattrs), func(x tree.Xattr) bool {
			namespace, _, _ := strings.Cut(x.Name, ".")
			lost := e.Path == "/" || !slices.Contains([]string{"user", "trusted", "security"}, namespace)
			if lost {
				log(fmt.Sprintf("Warning: the squashfs output cannot hold the attribute %s of %q", x.Name, e.Path))
			}
			return lost
		})
	}
	return &tree.Tree{Dir: t.Dir, Entries: entries}
}
