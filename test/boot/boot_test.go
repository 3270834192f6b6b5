// Package boot_test builds real Debian images, as an unprivileged account, and boots them.
package boot_test

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

const authorizedKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl test"

func newSite(t *testing.T, release string) *site.Site {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", release)
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Write("home/.ssh", site.Files{"id_ed25519.pub": authorizedKey + "\n"})
	s.Element("my-element", site.Files{
		"element-deps":          "guest-probe\n",
		"package-installs.yaml": "libcap2-bin:\n",
		"post-install.d/60-mine": site.Hook(`
			useradd --uid 4321 worker
			mkdir /srv/mine && cd /srv/mine
			echo 'written by my-element' >note
			chown worker: note && ln note link
			cp /bin/true capable && setcap cap_net_raw=ep capable
			cp /bin/true setuid && chmod 4755 setuid
			mknod -m 640 device c 1 5
			echo 'worker ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/worker
			test "$(sudo -u worker sudo id -u)" = 0`),
	})
	return s
}

// buildTwice shows that no real package's script keeps a step out of the cache.
func buildTwice(s *site.Site, args ...string) {
	for range 2 {
		s.Build(append([]string{"-o", "demo"}, args...)...)
	}
	s.Verdicts("demo").NoneRanInImage()
}

// inspect reports on what every image must get right.
const inspect = `
	cd /srv/mine
	cat note /run/from-the-seed /home/devuser/.ssh/authorized_keys
	stat -c '%n %U %a %h %F %t:%T' note setuid device
	getcap capable
	echo "host $(hostname)"
	echo "root size $(df --output=size -BM / | tail -n 1)"
	test -d /sys/firmware/efi && echo 'booted by UEFI' || echo 'booted by BIOS'
	echo "ssh $(systemctl is-active ssh)"
	echo "diversions: [$(dpkg-divert --list | grep -E 'grub|start-stop')]"
	echo "changed programs: [$(dpkg --verify dpkg grub-common grub2-common)]"
`

func machine(image string, firmware guest.Firmware) guest.Machine {
	return guest.Machine{Image: image, Firmware: firmware, DiskSize: "8G", Seed: map[string]string{
		"meta-data": "instance-id: test\nlocal-hostname: seeded\n",
		"user-data": "#cloud-config\nwrite_files: [{path: /run/from-the-seed, content: \"cloud-init read the seed\\n\"}]\n",
	}}
}

func checkReport(t *testing.T, report string, wanted ...string) {
	t.Helper()
	site.Contains(t, report, append(wanted,
		"written by my-element", "cloud-init read the seed", "host seeded", authorizedKey,
		"note worker 644 2 regular file", "setuid root 4755 1", "device root 640 1 character special file 1:5",
		"capable cap_net_raw=ep", "ssh active", "diversions: []", "changed programs: []")...)
	checkGrown(t, report)
}

func checkGrown(t *testing.T, report string) {
	t.Helper()
	match := regexp.MustCompile(`root size +(\d+)M`).FindStringSubmatch(report)
	if match == nil {
		t.Fatalf("no size in:\n%s", report)
	}
	if size, _ := strconv.Atoi(match[1]); size < 6500 {
		t.Errorf("the root has %d MiB on a disk of 8 GiB", size)
	}
}

func TestEFIImageBootsByBIOSAndUEFI(t *testing.T) {
	s := newSite(t, "bookworm")
	buildTwice(s, "debian", "vm", "block-device-efi", "devuser", "my-element", "-t", "qcow2,raw")

	s.Run("qemu-img", "check", "demo.qcow2")
	s.Run("qemu-img", "compare", "demo.qcow2", "demo.raw")
	site.Contains(t, s.Run("/sbin/sfdisk", "--verify", "demo.raw"), "No errors detected")
	s.Run("bash", "-ec", `
		start() { /sbin/sfdisk --dump demo.raw | sed -nE "s/^demo.raw$1 : start= *([0-9]+),.*/\1/p"; }
		/sbin/e2fsck -fn "demo.raw?offset=$(($(start 3) * 512))"
		dd if=demo.raw of=esp bs=1M skip=$(($(start 1) / 2048)) count=550 conv=sparse
		/sbin/fsck.vfat -n esp`)

	for firmware, want := range map[guest.Firmware]string{guest.BIOS: "booted by BIOS", guest.UEFI: "booted by UEFI"} {
		t.Run(string(firmware), func(t *testing.T) {
			t.Parallel()
			checkReport(t, machine(s.Path("demo.qcow2"), firmware).Run(t, inspect), want)
		})
	}
}
