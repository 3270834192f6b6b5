package disk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

const (
	label      = "system_u:object_r:etc_t:s0\x00"
	capability = "\x01\x00\x00\x02\x00\x20\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	// user::rwx, user:1000:r--, group::r-x, mask::r-x, other::r-x
	acl = "\x02\x00\x00\x00\x01\x00\x07\x00\x00\x00\x00\x00\x02\x00\x04\x00\xe8\x03\x00\x00" +
		"\x04\x00\x05\x00\x00\x00\x00\x00\x10\x00\x05\x00\x00\x00\x00\x00\x20\x00\x05\x00\x00\x00\x00\x00"
)

func awkwardFiles() []file {
	ping := regular("/bin/ping", noise(1, 70000)).attr("security.capability", capability).with(func(e *tree.Entry) { e.Mode = 0o4755 })
	null := device("/dev/null", tree.CharDevice, 1, 3).attr("security.selinux", label)
	link := symlink("/etc/link", "/"+strings.Repeat("far/", 30)).attr("security.selinux", label)
	return []file{
		special("/", tree.Directory).attr("security.selinux", label).with(func(e *tree.Entry) { e.Mode, e.UID, e.GID = 0o555, 7, 8 }),
		ping, ping.linkedAs("/bin/ping6"), null, null.linkedAs("/dev/void\n"), link, link.linkedAs("/etc/same link"),
		device("/dev/a \"disk\"\r\n", tree.BlockDevice, 259, 70000),
		device(`/dev/it's "big"`, tree.CharDevice, 4095, 1),
		special("/run/pipe", tree.FIFO),
		symlink("/etc/short", "x").attr("security.selinux", label).attr("trusted.big", noise(2, 900)),
		special("/tmp", tree.Directory).attr("system.posix_acl_default", acl).with(func(e *tree.Entry) { e.Mode = 0o1777 }),
		regular("/home/new\nline/-é \"q\" \\ <2>\xff", "odd").attr("user.a \"b\"", "").attr("user.empty", ""),
		regular("/home/big", "").with(func(e *tree.Entry) { e.UID, e.GID = 4000000000, 1234567 }),
		regular("/home/future", "").with(func(e *tree.Entry) { e.ModTime = time.Unix(5000000000, 123456789) }),
		regular("/home/past", "").with(func(e *tree.Entry) { e.ModTime = time.Unix(-1, 0) }),
		regular("/etc/resolv.conf", "fixed").with(func(e *tree.Entry) { e.Flags = tree.Immutable }),
		special("/audit", tree.Directory).with(func(e *tree.Entry) { e.Flags = tree.AppendOnly }),
		special("/lost+found", tree.Directory).attr("security.selinux", label),
	}
}

var debugfsTypes = map[tree.Type]string{
	tree.Regular: "regular", tree.Directory: "directory", tree.Symlink: "symlink",
	tree.CharDevice: "character special", tree.BlockDevice: "block special", tree.FIFO: "FIFO",
}

func (im *image) stat(name string) string {
	return strings.Join(strings.Fields(im.ask("stat", name)), " ")
}

func (im *image) wantEntry(f file) {
	t, stat, seconds := im.t, im.stat(f.Path), f.ModTime.Unix()
	wantIn(t, stat,
		fmt.Sprintf("Type: %s Mode: 0%03o ", debugfsTypes[f.Type], f.Mode),
		fmt.Sprintf("User: %d Group: %d ", int32(f.UID), int32(f.GID)),
		fmt.Sprintf("mtime: 0x%08x:%08x", uint32(seconds), int64(f.ModTime.Nanosecond())<<2|(seconds+1<<31)>>32),
		fmt.Sprintf("ctime: 0x%08x:00000000", buildTime.Unix()))
	if !regexp.MustCompile(fmt.Sprintf("Flags: 0x(800|8000)?%x ", f.Flags)).MatchString(stat) {
		t.Errorf("%q should have the flags %#x:\n%s", f.Path, f.Flags, stat)
	}
	if f.Major != 0 {
		wantIn(t, stat, fmt.Sprintf("number: %02d:%02d ", f.Major, f.Minor))
	}
	if f.HardLink != "" && (stat != im.stat(f.HardLink) || !strings.Contains(stat, "Links: 2 ")) {
		t.Errorf("%q is not one file with %q:\n%s", f.Path, f.HardLink, stat)
	}
	if listed := im.ask("ea_list", f.Path); strings.Count(listed, "\n  ") != len(f.Xattrs) {
		t.Errorf("%q should have %d attributes:\n%s", f.Path, len(f.Xattrs), listed)
	}
	for _, x := range f.Xattrs {
		saved := filepath.Join(t.TempDir(), "value")
		im.ask("ea_get -f "+saved, f.Path, `"`+strings.ReplaceAll(x.Name, `"`, `""`)+`"`)
		if got, err := os.ReadFile(saved); err != nil || string(got) != string(x.Value) {
			t.Errorf("%q has %s=%q, want %q (%v)", f.Path, x.Name, got, x.Value, err)
		}
	}
	if f.Type == tree.Regular {
		im.wantContent(f)
	}
}

func TestExtEqualsTheEntries(t *testing.T) {
	for _, kind := range []string{"ext2", "ext4"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			content := plant(t, awkwardFiles()...)
			must(t, unix.Mknod(filepath.Join(content.Dir, "run/socket"), unix.S_IFSOCK|0o600, 0))
			// Where the host has no attributes, there is none to leak.
			_ = tree.Record{}.Device(filepath.Join(content.Dir, "dev/null"), false, 1, 3)
			im := write(t, plan(t, layout.Fallback, layout.Options{RootType: kind, JournalMiB: 4}, layout.Sizing{}, content))
			for _, f := range awkwardFiles() {
				im.wantEntry(f)
			}
			if listing := im.ask("ls", "/run"); strings.Contains(listing, "socket") {
				t.Errorf("an unlisted file reached the image: %s", listing)
			}
		})
	}
}

func TestExtSuitsOlderGuestsAndGrows(t *testing.T) {
	t.Parallel()
	options := layout.Options{MaxOnlineResize: "4000000000", MkfsOptions: "-E stride=16 -m 1 -T largefile"}
	im := write(t, plan(t, layout.Fallback, options, layout.Sizing{}, plant(t, regular("/a", "a"))))
	volume := im.volumes["mkfs_root"]
	wantIn(t, strings.Join(strings.Fields(output(t, "debugfs", "-R", "stats -h", volume)), " "),
		"features: has_journal ext_attr resize_inode dir_index filetype extent 64bit flex_bg sparse_super large_file huge_file dir_nlink extra_isize metadata_csum Filesystem flags",
		"Block size: 4096", "Reserved GDT blocks: 1024", "RAID stride: 16", "Directory Hash Seed: "+im.Layout.Root().HashSeed)
	wantIn(t, im.stat("/a"), "Size: 1 ")
	must(t, os.Truncate(volume, 8<<30))
	run(t, "resize2fs", volume)
	run(t, "e2fsck", "-fn", volume)
}

func TestHolesStayHoles(t *testing.T) {
	t.Parallel()
	im := build(t, layout.Fallback, regular("/var/log/lastlog", "x").with(func(e *tree.Entry) { e.Size = 300 << 30 }))
	wantIn(t, im.stat("/var/log/lastlog"), fmt.Sprint("Size: ", 300<<30), "Blockcount: 8 ")
	if im.Size > 32*mib {
		t.Errorf("a hole made the disk %d bytes", im.Size)
	}
}

func TestExtFailures(t *testing.T) {
	t.Parallel()
	request := func(options string, f file) (*tree.Tree, func(...string)) {
		content := plant(t, f)
		r := plan(t, layout.Fallback, layout.Options{MkfsOptions: options}, layout.Sizing{}, content)
		return content, func(parts ...string) { wantFailure(t, r, parts...) }
	}
	_, want := request("", regular("/a", "").attr("user.big", noise(1, 5000)))
	want(`"/a"`, "user.big does not fit")
	_, want = request("", regular("/a", "").attr("system.posix_acl_access", "not an ACL at all"))
	want(`"/a"`, "is not an ACL")
	_, want = request("-O no_such_feature", regular("/a", ""))
	want("mkfs_root", "Invalid filesystem option")
	content, want := request("", regular("/a", "a"))
	must(t, os.Remove(filepath.Join(content.Dir, "a")))
	want(`"/a"`, "no such file")
}
