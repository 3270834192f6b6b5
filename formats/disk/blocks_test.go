package disk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

const reservedSize = 3 * mib

// reservingTree has files made as users' hooks make them, and scanned.
func reservingTree(t *testing.T) *tree.Tree {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/swap", make([]byte, reservedSize), 0o600))
	run(t, "mkswap", dir+"/swap")
	// As a copy that keeps holes, or a host that compresses, leaves a swap file.
	run(t, "cp", "--sparse=always", dir+"/swap", dir+"/copied-swap")
	run(t, "fallocate", "-l", fmt.Sprint(reservedSize), dir+"/reserved")
	run(t, "truncate", "-s", fmt.Sprint(reservedSize), dir+"/hole")
	content, err := tree.Scan(dir)
	must(t, err)
	return content
}

// takenBytes asks each filesystem's own tool how much room a file in / takes.
func (im *image) takenBytes(name string) (taken int64) {
	find := func(pattern, text string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(text)
		if match == nil {
			im.t.Fatalf("no %s in:\n%s", pattern, text)
		}
		return match[1]
	}
	var number string
	var unit int64
	switch im.Layout.Root().Type {
	case layout.XFS:
		number, unit = find(`= (\d+)`, output(im.t, "xfs_db", "-r", "-c", "path /"+name, "-c", "print core.nblocks", im.Path)), 4096
	case layout.Btrfs:
		dump := output(im.t, "btrfs", "inspect-internal", "dump-tree", "-t", "fs", im.Path)
		inode := find(`location key \((\d+) INODE_ITEM.*\n.*\n\s*name: `+name+`\n`, dump)
		number, unit = find(`key \(`+inode+` INODE_ITEM 0\) itemoff.*\n.* nbytes (\d+)`, dump), 1
		if flags := find(`key \(`+inode+` INODE_ITEM 0\) itemoff.*\n.*\n.*\n.* flags (.*)`, dump); strings.Contains(flags, "NODATACOW") != strings.Contains(name, "swap") {
			im.t.Errorf("%s has the flags %s", name, flags)
		}
	default:
		number, unit = find(`Blockcount: (\d+)`, im.stat("/"+name)), 512
	}
	_, err := fmt.Sscan(number, &taken)
	must(im.t, err)
	return taken * unit
}

func TestSwapFilesAndReservedSpaceKeepTheirBlocks(t *testing.T) {
	t.Parallel()
	content := reservingTree(t)
	for _, options := range []layout.Options{
		{RootType: "ext2"}, {RootType: "ext4"}, {RootType: "ext4", MkfsOptions: "-b 1024"}, {RootType: "xfs"}, {RootType: "btrfs"},
	} {
		im := write(t, plan(t, layout.Fallback, options, layout.Sizing{ExtraBytes: 1}, content))
		for name, want := range map[string]int64{"swap": reservedSize, "copied-swap": reservedSize, "reserved": reservedSize, "hole": 0} {
			// ext2 counts its indirect blocks too.
			if taken := im.takenBytes(name); taken < want || taken > want+want/100 {
				t.Errorf("%s %s: %s takes %d bytes, want %d", options.RootType, options.MkfsOptions, name, taken, want)
			}
		}
	}
}

// Files that are just over the size of a large one waste the most between them.
func TestATightFilesystemIsPacked(t *testing.T) {
	t.Parallel()
	var files []file
	for i := range 400 {
		files = append(files, regular(fmt.Sprintf("/%03d", i), "x").with(func(e *tree.Entry) { e.Size = 256<<10 + 1 }))
	}
	content := plant(t, files...)
	for _, root := range []string{"ext4", "xfs", "btrfs"} {
		write(t, plan(t, layout.Fallback, layout.Options{RootType: root, JournalMiB: 4}, layout.Sizing{ExtraBytes: 1}, content))
	}
}

// More gaps between files than one block of xfs's free-space trees lists.
func TestRoomBetweenFilesIsFreeSpace(t *testing.T) {
	t.Parallel()
	var files []file
	for i := range 600 {
		files = append(files, regular(fmt.Sprintf("/%03d", i), "").with(func(e *tree.Entry) { e.Size = 256<<10 + 1 + int64(i%15)<<12 }))
	}
	im := write(t, plan(t, layout.Fallback, layout.Options{RootType: "xfs"}, layout.Sizing{ImageBytes: 1 << 30}, plant(t, files...)))
	wantIn(t, output(t, "xfs_db", "-r", "-c", "agf 0", "-c", "print bnolevel", im.Path), "= 2")
}

func TestTheTreeIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	content := plant(t, regular("/var/log/a", "a"), regular("/var/b", "b"), regular("/c", "c"))
	must(t, unix.Mknod(filepath.Join(content.Dir, "var/log/socket"), unix.S_IFSOCK|0o600, 0))
	names := func() []string {
		return slices.Sorted(strings.Lines(output(t, "find", content.Dir, "-printf", `%i %p\n`)))
	}
	before, entries := names(), slices.Clone(content.Entries)
	r := plan(t, strings.ReplaceAll(mbrLayout, "ext4", "ext3"), layout.Options{RootType: "ext2"}, layout.Sizing{}, content)
	r.Clamp, r.Time = true, fileTime.Add(-1e9)
	write(t, r)
	if after := names(); !slices.Equal(before, after) || fmt.Sprint(entries) != fmt.Sprint(content.Entries) {
		t.Errorf("the tree was\n%s%v\nand is\n%s%v", before, entries, after, content.Entries)
	}
}
