// Package inspect_test uses the commands that look into an image, or change one.
package inspect_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in: %.2000s", err, text)
	}
	return value
}

func shell(s *site.Site, script string, args ...string) string {
	return s.Run(append([]string{"bash", "-euo", "pipefail", "-c", "PATH=$PATH:/usr/sbin\n" + script, "bash"}, args...)...)
}

func fails(t *testing.T, s *site.Site, status int, want string, args ...string) {
	t.Helper()
	output, got := s.Try(append([]string{"ingot"}, args...)...)
	if site.Contains(t, output, want); got != status {
		t.Errorf("%q ended with status %d", args, got)
	}
}

const thinLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 8MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi, fstab: {}}}}
      - {name: root, size: 100%}
- lvm:
    name: lvm
    pvs: [{name: pv, base: root}]
    vgs: [{name: vg, base: [pv]}]
    lvs:
      - {name: swap, base: vg, size: 8MiB}
      - {name: srv, base: vg, size: 200MiB}
      - {name: pool, base: vg, type: thin-pool, extents: 90%FREE}
      - {name: lv_root, base: vg, type: thin, thin-pool: pool, size: 1GiB}
- mkfs: {name: fs_root, base: lv_root, type: xfs, mount: {mount_point: /, fstab: {}}}
- mkfs: {name: fs_srv, base: srv, type: btrfs, mount: {mount_point: /srv, fstab: {}}}
- mkfs: {name: fs_swap, base: swap, type: swap, mount: {mount_point: none, fstab: {}}}
`

// tool is a package that lists its program in /bin, which is a link.
var tool = site.Files{
	"element-deps":                       "install-static\n",
	"static/var/lib/dpkg/status":         "Package: tool\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n",
	"static/var/lib/dpkg/info/tool.list": "/.\n/bin\n/bin/tool\n/srv/tool.conf\n",
	"install.d/60-tool": site.Hook(`mkdir -p /srv /boot/efi; cd /srv; echo loader >/boot/efi/Loader.efi
		head -c 1000 /dev/zero >/bin/tool; printf 'a\n%s\n' "$SETTING" >tool.conf; ln tool.conf same; ln -s /etc/hostname host
		mknod -m 600 device c 1 5; touch $'new\nline'; chown 7:8 tool.conf; chmod 4750 tool.conf; touch -hd @86400 *`),
}

func TestEveryFormatShowsTheSameFiles(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("tool", tool)
	s.Run("SETTING=1", "DIB_BLOCK_DEVICE_CONFIG="+thinLayout, "disk-image-create", "-n", "-t", "qcow2,raw,tgz,oci", "--image-size", "0.5", "tiny", "tool")
	equal(t, "du by element", strings.Fields(s.Run("ingot", "du", "image.qcow2", "/srv", "--by", "element"))[3:7], []string{"4", "B", "2", "tool"})
	s.Run("rm", "-r", "image.d")
	for _, image := range []string{"image.qcow2", "image.raw", "image.tgz", "image.oci"} {
		equal(t, "cat of "+image, s.Run("ingot", "cat", image, "/srv/same", "boot/efi/Loader.efi", "/bin/../../srv/tool.conf"), "a\n1\nloader\na\n1\n")
		equal(t, "ls of "+image, s.Run("ingot", "ls", "-l", image, "/srv"), `crw-------     0     0        1:5 1970-01-02 00:00:00 device
lrwxrwxrwx     0     0         13 1970-01-02 00:00:00 host -> /etc/hostname
-rw-r--r--     0     0          0 1970-01-02 00:00:00 "new\nline"
-rwsr-x---     7     8          4 1970-01-02 00:00:00 same
-rwsr-x---     7     8          4 1970-01-02 00:00:00 tool.conf
`)
		equal(t, "diff with "+image, s.Run("ingot", "diff", "image.raw", image), "")
		fails(t, s, 1, image+": /srv/host: no such file", "cat", image, "/srv/host")
	}
	equal(t, "ls -R", s.Run("ingot", "ls", "-R", "image.qcow2", "/boot"), "/boot/efi\n/boot/efi/Loader.efi\n")
	site.Contains(t, s.Run("ingot", "ls", "image.qcow2", "/bin"), "\ntool\n")
	equal(t, "ls --json", decode[[]inventory.File](t, s.Run("ingot", "ls", "--json", "image.qcow2", "/srv/same")),
		[]inventory.File{{Path: "/srv/same", Type: "file", Mode: "4750", UID: 7, GID: 8, ModTime: 86400, Size: 4}})

	type usage struct {
		Name         string
		Bytes, Files int
	}
	equal(t, "du by package", decode[[]usage](t, s.Run("ingot", "du", "--json", "--by", "package", "image.qcow2"))[1], usage{"tool", 1004, 2})
	equal(t, "du by directory", decode[[]usage](t, s.Run("ingot", "du", "--json", "image.qcow2", "/boot")), []usage{{"/boot/efi", 7, 1}})
	fails(t, s, 1, "only a record knows the elements", "du", "--by", "element", "image.qcow2")
	fails(t, s, 1, "/srv: is a directory", "cat", "image.qcow2", "/srv")
	fails(t, s, 1, "it is a device", "cat", "image.qcow2", "/srv/device")

	shell(s, `head -c 400000 image.qcow2 >cut.qcow2; qemu-img create -q -f qcow2 -b image.raw -F raw overlay.qcow2`)
	fails(t, s, 2, "cut off", "diff", "cut.qcow2", "image.raw")
	fails(t, s, 1, "overlay.qcow2: the qcow2 image names a backing file", "ls", "overlay.qcow2")
}

func TestDisksWithLargeSectorsAreRead(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("tool", tool)
	for _, label := range []string{"mbr", "gpt"} {
		s.Run("SETTING=1", "DIB_BLOCK_SIZE=4096", `DIB_BLOCK_DEVICE_CONFIG=[local_loop: {name: image0}, partitioning: {base: image0, label: `+label+`, partitions: [
      {name: srv, size: 32MiB, mkfs: {type: ext4, mount: {mount_point: /srv, fstab: {}}}},
      {name: root, size: 100%, mkfs: {type: ext4, mount: {mount_point: /, fstab: {}}}}]}]`,
			"disk-image-create", "-n", "-o", label, "tiny", "tool")
		equal(t, "cat on "+label, s.Run("ingot", "cat", label+".qcow2", "/srv/same"), "a\n1\n")
	}
}

func TestARecordFollowsItsImageAndAStaleOneIsNotTrusted(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("tool", tool)
	for _, setting := range []string{"1", "2"} {
		s.Run("SETTING="+setting, "disk-image-create", "-n", "-t", "raw", "-o", "out/x", "--checksum", "--image-size", "0.1", "--mkfs-journal-size", "4", "tiny", "tool")
	}
	dated, _ := filepath.Glob(s.Path("out/x-*.raw"))
	if len(dated) != 1 {
		t.Fatalf("the older images are %q", dated)
	}
	older := strings.TrimSuffix(dated[0], ".raw")
	site.Contains(t, shell(s, `cd out; sha256sum -c *.sha256`), filepath.Base(dated[0])+": OK", "x.raw: OK")

	const want = `Files of no package (1):
  ~ /srv/same (content)
Files of tool (1):
  ~ /srv/tool.conf (content)
`
	shell(s, `cp -r out/x.d stale.d; cp "$1" stale.raw`, dated[0])
	for _, name := range []string{older + ".d", older + ".raw", "stale.raw", "stale"} {
		output, status := s.Try("ingot", "diff", name, "out/x.raw")
		equal(t, "diff with "+name, []any{output, status}, []any{want, 1})
	}
	fails(t, s, 1, "      --- old/srv/tool.conf\n      +++ new/srv/tool.conf\n      @@ -1,2 +1,2 @@\n       a\n      -1\n      +2\n", "diff", "-u", "stale.raw", "out/x")
	fails(t, s, 1, "no record that has its hash", "du", "--by", "element", "stale.raw")
}
