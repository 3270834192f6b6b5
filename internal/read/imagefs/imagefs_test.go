package imagefs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// makeImage runs a script that turns the directory $1 into the file "image".
func makeImage(t testing.TB, source, script string) string {
	t.Helper()
	dir := t.TempDir()
	kit.Shell(t, `cd "$2"; `+script, source, dir)
	return filepath.Join(dir, "image")
}

func open(t testing.TB, path string) *Image {
	t.Helper()
	img, err := Open(path, Options{})
	kit.Must(t, err)
	t.Cleanup(func() { img.Close() })
	return img
}

func wantContent(t *testing.T, img *Image, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(img, name); err != nil || string(got) != want {
		t.Errorf("%s holds %.40q (%v), not %.40q", name, got, err, want)
	}
}

const twoPartitions = `mkdir -p root/etc root/var/home home/me; ln -s var/home root/home; echo mine >home/me/notes
	printf '/dev/vda1 / ext4\nLABEL=home /home ext4\nLABEL=ESP /boot/efi vfat\n' >root/etc/fstab
	truncate -s 8M image; printf '1M,2M\n3M,2M\n5M,2M\n' | sfdisk -q image
	mke2fs -q -d root -E offset=$((1<<20)) image 2M; mke2fs -q -L home -d home -E offset=$((3<<20)) image 2M
	mkfs.vfat -n ESP -C esp 2048; mcopy -i esp home/me/notes ::Loader.efi; dd if=esp of=image bs=1M seek=5 conv=notrunc status=none
	`

func TestMountsBehindLinksAndMissingFolders(t *testing.T) {
	img := open(t, makeImage(t, "", twoPartitions))
	kit.Must(t, fstest.TestFS(img, "var/home/me/notes", "boot/efi/Loader.efi"))
	wantContent(t, img, "home/me/notes", "mine\n")
	wantContent(t, img, "boot/efi/LOADER.EFI", "mine\n")
}

func TestArchivesGiveBackTheKnownTree(t *testing.T) {
	source := kit.KnownTree(t, t.TempDir())
	for _, options := range []string{"", "-S", "-Sz"} {
		got := kit.Listing{}
		kit.Must(t, open(t, makeImage(t, source, `tar -C "$1" -c `+options+` -f image --xattrs --xattrs-include='*' .`)).Walk(got))
		kit.Compare(t, got, kit.Scan(t, source))
	}
}

func TestLinksStayInTheImage(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret")
	kit.Write(t, outside, "the host's")
	source := t.TempDir()
	kit.Shell(t, `cd "$1"; echo inside >file; ln -s "$2" absolute; ln -s "../../../../../..$2" relative
		ln -s ../../../file climbing; ln -s loop loop; echo latin >$'caf\xe9'`, source, outside)
	for _, script := range []string{`tar -C "$1" -cf image .`, `mke2fs -q -d "$1" image 2M`} {
		img := open(t, makeImage(t, source, script))
		for _, name := range []string{"absolute", "relative"} {
			if _, err := fs.ReadFile(img, name); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s gave %v", name, err)
			}
		}
		wantContent(t, img, "climbing", "inside\n")
		wantContent(t, img, "caf\xe9", "latin\n")
		_, err := img.Open("loop")
		kit.WantError(t, err, "too many levels")
	}
}

func makeDockerArchive(t testing.TB) string {
	source := t.TempDir()
	kit.Write(t, source+"/1.tar", string(kit.Archive(t, "usr/lib/", "lib -> usr/lib", "gone=1", "kept=1", "same => kept", "dir/old=1", "dir/sub/old=1")))
	kit.Write(t, source+"/2.tar", string(kit.Archive(t, "lib/new=2", ".wh.gone=", "dir/sub/new=2", "dir/.wh..wh..opq=", "kept=2", "own=2", ".wh.own=")))
	kit.Write(t, source+"/config.json", `{"os": "linux", "rootfs": {"type": "layers", "diff_ids": [`+
		kit.Shell(t, `printf '"sha256:%.64s", "sha256:%.64s"' "$(sha256sum "$1"/1.tar)" "$(sha256sum "$1"/2.tar)"`, source)+`]}}`)
	kit.Write(t, source+"/manifest.json", `[{"Config": "config.json", "Layers": ["1.tar", "2.tar"]}]`)
	return makeImage(t, source, `cd "$1"; tar -cf "$OLDPWD"/image *`)
}

func TestLayersAreMerged(t *testing.T) {
	docker := makeDockerArchive(t)
	convert := `skopeo --insecure-policy copy -q docker-archive:"$1" `
	for _, path := range []string{docker, makeImage(t, docker, convert+"oci-archive:image"), makeImage(t, docker, convert+"oci:image")} {
		img := open(t, path)
		var got []string
		kit.Must(t, fs.WalkDir(img, ".", func(name string, d fs.DirEntry, err error) error {
			if content, _ := fs.ReadFile(img, name); err == nil && d.Type().IsRegular() {
				got = append(got, name+"="+string(content))
			}
			return err
		}))
		if want := "dir/sub/new=2 kept=2 own=2 same=1 usr/lib/new=2"; strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	_, err := Open(makeImage(t, docker, convert+`oci:image; for blob in image/blobs/*/*; do echo >>$blob; done`), Options{})
	kit.WantError(t, err, "is damaged: its digest")
}

func TestRefusals(t *testing.T) {
	const zero = `dd if=/dev/zero of=image bs=1M seek=1 count=1 conv=notrunc status=none`
	for script, want := range map[string]string{
		`true`:         "image: no such file",
		`mkdir image`:  "not an OCI layout",
		`mkfifo image`: "not a regular file",
		`seq 9999 >a; tar -cf b a; head -c 20000 b >image`:                                          "cut off",
		`echo >a; tar -cf b a; head -c 1024 b >image`:                                               "cut off",
		`echo >a; tar -Pcf image --transform s,a,../a, a`:                                           `holds ".."`,
		`qemu-img create -q -f vmdk image 1M`:                                                       "qemu-img convert",
		twoPartitions + zero:                                                                        "partition 1: it is damaged",
		twoPartitions + `printf 'LUKS\xba\xbe' | dd of=image bs=1M seek=3 conv=notrunc status=none`: "on /home: partition 2: it is encrypted",
	} {
		_, err := Open(makeImage(t, "", script), Options{})
		kit.WantError(t, err, want)
	}
}

func TestDirectoryThatHoldsItself(t *testing.T) {
	img := open(t, makeImage(t, os.DevNull, `mke2fs -q image 2M; debugfs -w -R 'ln / /loop' image`))
	kit.WantError(t, fs.WalkDir(img, ".", func(_ string, _ fs.DirEntry, err error) error { return err }), "holds itself")
}
