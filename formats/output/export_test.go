package output_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func TestGNUTarListsTheEntries(t *testing.T) {
	paths, _ := build(t, output.Options{Types: []string{"tar", "tgz"}}, "")
	for _, path := range paths {
		listing := judge.Run(t, "tar", "-tvvf", path, "--xattrs", "--xattrs-include=*", "--acls")
		wantText(t, listing,
			"drwxr-x--x 0/7 0 2024-03-04 05:06 ./ ",
			"./bin -> usr/bin",
			"prw------- 0/0",
			"crw-rw-rw- 0/0 1,3",
			"brw-rw---- 0/6 254,300",
			"-r-------- 3000000000/70000 0",
			"."+longName,
			"./journal/ a: user::rwx,group::r-x,group:12345:r--,mask::r-x,other::---",
			"x: 44 system.posix_acl_default",
			"-rwsr-xr-x* 0/0 300000 2024-03-04 05:06 ./ping x: 20 security.capability",
			"./ping6 link to ./ping ",
			"./proc/ -rw-r--r-- 0/0 4 2024-03-04 05:06 ./process ",
			"./sys/ drwxrwxrwt*")
		if strings.Contains(listing, "stray") || strings.Contains(listing, "tar:") {
			t.Errorf("unwanted lines in:\n%s", listing)
		}
	}
}

func TestGNUTarRestoresAttributes(t *testing.T) {
	source := sampleTree(t)
	attributes := []tree.Xattr{{Name: "user.a=b%3D", Value: []byte{0, 255, '\n'}}, {Name: "user.empty"}}
	source.Entries = []tree.Entry{{Path: "/ping", Mode: 0o644, Size: 300000, ModTime: moment, Xattrs: attributes}}
	dir := t.TempDir()
	set, err := output.Plan(output.Options{Name: dir + "/a", Types: []string{"tar"}})
	judge.Must(t, err)
	judge.Must(t, set.WriteTree(t.Context(), source, nil))
	_, err = set.Publish()
	judge.Must(t, err)
	judge.Run(t, "tar", "-xf", dir+"/a.tar", "-C", dir, "--xattrs")
	for _, want := range attributes {
		value := make([]byte, 16)
		n, err := unix.Getxattr(dir+"/ping", want.Name, value)
		if err != nil || !bytes.Equal(value[:n], want.Value) {
			t.Errorf("%s is %q, %v", want.Name, value, err)
		}
	}
	if !bytes.Equal(judge.Read(t, dir+"/ping"), judge.Read(t, source.Dir+"/ping")) {
		t.Error("the content differs")
	}
}

func TestUnsquashfsListsTheEntries(t *testing.T) {
	t.Setenv("SOURCE_DATE_EPOCH", "1")
	paths, report := build(t, output.Options{Name: awkwardFolder(t) + "/a", Types: []string{"raw", "squashfs"}}, sampleDisk(t, 1))
	image := paths[1]
	listing := judge.Run(t, "unsquashfs", "-lln", "-d", "@", image)
	wantText(t, listing,
		"drwxr-x--x",
		"2024-03-04 05:06 @ ",
		"@/bin -> usr/bin",
		"prw------- 0/0",
		"crw-rw-rw- 0/0 1, 3",
		"brw-rw---- 0/6",
		"/70000 0",
		"@"+longName,
		"-rwsr-xr-x 0/0 300000 2024-03-04 05:06 @/ping6",
		"@/proc -rw-r--r-- 0/0 4 2024-03-04 05:06 @/process",
		"@/sys drwxrwxrwt")
	wantText(t, judge.Run(t, "unsquashfs", "-stat", image), "Compression xz", "Mar 4 05:06:07 2024", "Number of xattr ids 2", "Number of inodes 15")
	if got := judge.Run(t, "unsquashfs", "-cat", image, "ping6"); got != strings.Repeat("x", 300000) {
		t.Errorf("ping6 has %d bytes", len(got))
	}
	log := strings.Join(report.lines, "\n")
	wantText(t, log, `system.posix_acl_access of "/journal"`)
	if !strings.HasPrefix(listing, "drwxr-x--x 0/7 ") {
		wantText(t, log, "cannot give / of the squashfs output to 0:7")
	}
}

func TestAFailingToolIsQuoted(t *testing.T) {
	standIn(t, "mksquashfs", "echo No space left on device >&2; exit 1")
	set, err := output.Plan(output.Options{Name: t.TempDir() + "/a", Types: []string{"squashfs"}})
	judge.Must(t, err)
	wantError(t, set.WriteTree(t.Context(), sampleTree(t), nil), "a.squash", "No space left", "another folder with -o")
}

func TestAFileThatChangedIsAnError(t *testing.T) {
	for _, change := range []func(path string) error{
		func(path string) error { return os.Truncate(path, 10) },
		func(path string) error { return os.Truncate(path, 300001) },
		func(path string) error { os.Remove(path); return os.Symlink("process", path) },
	} {
		source, dir := sampleTree(t), t.TempDir()
		judge.Must(t, change(source.Dir+"/ping"))
		for _, name := range []string{"tar", "tgz", "squashfs", "oci"} {
			set, err := output.Plan(output.Options{Name: dir + "/a", Types: []string{name}, WorkDir: dir})
			judge.Must(t, err)
			wantError(t, set.WriteTree(t.Context(), source, nil), "archive /ping")
			_, err = set.Publish()
			wantError(t, err, "has not been written")
		}
		wantFiles(t, dir)
	}
}

func TestSameInputGivesSameBytes(t *testing.T) {
	options := output.Options{Types: []string{"qcow2,raw,vhd,tar,tgz,squashfs,docker,oci"}}
	first, _ := build(t, options, sampleDisk(t, 1))
	defer unix.Umask(unix.Umask(0o077))
	second, _ := build(t, options, sampleDisk(t, 1))
	for i := range first {
		if !bytes.Equal(judge.Read(t, first[i]), judge.Read(t, second[i])) {
			t.Errorf("%s differs", filepath.Base(first[i]))
		}
	}
}
