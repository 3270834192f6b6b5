// Package ext writes ext2, ext3 and ext4 with the host's e2fsprogs.
//
// mke2fs formats ext4 empty, and package ext4 fills it. For the older types, and
// for features that package ext4 does not know, mke2fs copies names and content
// from the directory. debugfs then gives every inode the metadata of its entry,
// so nothing that the host knows about a file reaches the image. Inodes are
// addressed by number, which spares debugfs a search and its line-based parser
// the names.
package ext

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/formats/internal/filesystem/estimate"
	"github.com/ingot/ingot/formats/internal/filesystem/ext4"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/layout"
)

// The files of the work folder. The disk is reached through a link, because
// e2fsprogs reads a ? in a path as the start of options.
const (
	diskLink   = "disk"
	configFile = "mke2fs.conf"
	scriptFile = "script"
)

// config replaces the host's mke2fs.conf. It leaves out orphan_file and
// metadata_csum_seed, which e2fsck before 1.47 and GRUB before 2.12 refuse.
// Small filesystems get 4 KiB blocks like the rest, because they will grow.
var config = fmt.Sprintf(`[defaults]
	base_features = sparse_super,large_file,filetype,resize_inode,dir_index,ext_attr
	default_mntopts = acl,user_xattr
	enable_periodic_fsck = 0
	blocksize = %d
	inode_size = %d
	inode_ratio = %d
[fs_types]
	ext2 = {
	}
	ext3 = {
		features = has_journal
	}
	ext4 = {
		features = has_journal,extent,huge_file,flex_bg,metadata_csum,64bit,dir_nlink,extra_isize
	}
`, estimate.ExtBlockSize, estimate.ExtInodeSize, estimate.ExtInodeRatio)

type writer struct {
	*mkfs.Job
	geometry estimate.ExtOptions
}

// Write makes the filesystem.
func Write(ctx context.Context, job *mkfs.Job) error {
	w := &writer{Job: job, geometry: estimate.ReadExtOptions(job.Options)}
	if err := os.Symlink(job.Volume.Name(), filepath.Join(job.WorkDir, diskLink)); err != nil {
		return err
	}
	if err := w.writeFile(configFile, []byte(config)); err != nil {
		return err
	}
	if job.Type == layout.Ext4 {
		if err := w.format(ctx); err != nil {
			return err
		}
		if err := ext4.Fill(ctx, job); !errors.Is(err, ext4.ErrUnusual) {
			return err
		}
		if err := errors.Join(job.Volume.Truncate(0), job.Volume.Truncate(job.Size)); err != nil {
			return err
		}
	}
	return w.copyTree(ctx)
}

func (w *writer) copyTree(ctx context.Context) error {
	if err := w.Content.Isolate(w.WorkDir, func() error { return w.format(ctx, "-d", w.Content.Dir) }); err != nil {
		return err
	}
	inodes, err := w.findInodes(ctx)
	if err != nil {
		return err
	}
	return w.applyEntries(ctx, inodes)
}

func (w *writer) writeFile(name string, data []byte) error {
	return os.WriteFile(filepath.Join(w.WorkDir, name), data, 0o600)
}

// now is never 0, which e2fsprogs takes to mean the clock.
func (w *writer) now() int64 { return max(w.Time.Unix(), 1) }

func (w *writer) run(ctx context.Context, stdout io.Writer, tool string, args ...string) (string, error) {
	return mkfs.Command{Tool: tool, Args: args, Dir: w.WorkDir, Stdout: stdout, Env: []string{
		"MKE2FS_CONFIG=" + configFile,
		fmt.Sprint("MKE2FS_DEVICE_SECTSIZE=", w.SectorSize),
		fmt.Sprint("E2FSPROGS_FAKE_TIME=", w.now()),
		"DEBUGFS_PAGER=__none__",
	}}.Run(ctx)
}

func (w *writer) format(ctx context.Context, more ...string) error {
	zeroed, err := w.zeroedOptions(ctx)
	if err != nil {
		return err
	}
	options, extended := splitExtended(w.Options)
	// mke2fs heeds only its last -E, and in it the last of each setting.
	extended = slices.Concat([]string{zeroed}, extended,
		[]string{"nodiscard", "no_copy_xattrs", "hash_seed=" + w.HashSeed})
	args := slices.Concat([]string{"-q", "-F", "-t", string(w.Type)}, options, []string{
		"-L", w.Label, "-U", w.UUID, "-E", strings.Join(extended, ","),
		"-N", strconv.FormatInt(w.geometry.Inodes(w.Size, len(w.Content.Entries)), 10),
	}, more, []string{diskLink, fmt.Sprint(w.Size>>10, "k")})
	if _, err = w.run(ctx, nil, "mke2fs", args...); err != nil && len(w.Options) > 0 {
		return fmt.Errorf("with the options %q: %w", strings.Join(w.Options, " "), err)
	}
	return err
}

// zeroedOptions stop mke2fs from writing zeros over zeros. From 1.47 it can
// also record that the inode tables are zero, which saves the guest that work.
func (w *writer) zeroedOptions(ctx context.Context) (string, error) {
	banner, err := w.run(ctx, nil, "mke2fs", "-V")
	if err != nil {
		return "", err
	}
	version := make([]int, 2)
	if _, err := fmt.Sscanf(banner, "mke2fs %d.%d", &version[0], &version[1]); err != nil || slices.Compare(version, []int{1, 45}) < 0 {
		return "", fmt.Errorf("mke2fs calls itself %q; install e2fsprogs 1.45 or later", mkfs.Summary(banner))
	}
	if slices.Compare(version, []int{1, 47}) < 0 {
		return "lazy_itable_init=1,lazy_journal_init=1", nil
	}
	return "assume_storage_prezeroed=1", nil
}

// splitExtended takes the values of -E out of mke2fs's arguments.
func splitExtended(args []string) (others, extended []string) {
	for i := 0; i < len(args); i++ {
		switch value, found := strings.CutPrefix(args[i], "-E"); {
		case found && value != "":
			extended = append(extended, value)
		case found && i+1 < len(args):
			i++
			extended = append(extended, args[i])
		default:
			others = append(others, args[i])
		}
	}
	return others, extended
}
