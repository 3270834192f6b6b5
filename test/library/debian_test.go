//go:build slow

package library_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

func newDebianSite(t *testing.T) *site.Site {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_GRUB_TIMEOUT", "0")
	fixture.Check(t, os.CopyFS(s.Path("elements"), os.DirFS(filepath.Join(site.Checkout(), "test/library/testdata/elements"))))
	s.Own("elements")
	return s
}

// program returns a script that runs all the group's checks and reports on each.
func (g group) program(t *testing.T) string {
	return g.script + readTestdata(t, "run-checks.bash")
}

// judge makes a subtest of each check in the program's report.
func (g group) judge(t *testing.T, report string) {
	t.Helper()
	for _, name := range g.names {
		t.Run(name, func(t *testing.T) {
			if strings.Contains(report, "== passed "+name+"\n") {
				return
			}
			_, trace, found := strings.Cut(report, "== failed "+name+"\n")
			if !found {
				t.Fatalf("its check never ran:\n%s", report)
			}
			trace, _, _ = strings.Cut(trace, "\n== ")
			t.Error(trace)
		})
	}
}

// build builds every element that the group checks, with further arguments.
func (g group) build(t *testing.T, s *site.Site, command string, args ...string) {
	t.Helper()
	s.Run(slices.Concat([]string{command}, args, g.names, []string{"quick-initramfs"})...)
}

// kernelBoot starts a machine with no firmware or boot loader in between.
func kernelBoot(image, kernel, initrd, arguments string) guest.Machine {
	return guest.Machine{
		Image: image, Format: "raw", DiskOptions: ",bootindex=1",
		Extra: []string{"-no-reboot", "-kernel", kernel, "-initrd", initrd, "-append", "console=ttyS0 panic=-1 " + arguments},
	}
}

func TestDebianBaremetalNode(t *testing.T) {
	s, g := newDebianSite(t), readGroup(t, "node")
	s.Write("home/.ssh", site.Files{"authorized_keys": "ssh-ed25519 AAAAcaller", "id_ed25519.pub": "ssh-ed25519 AAAAdeveloper\n"})
	s.Write("my files", site.Files{
		"apt.conf":     "\ufeffAcquire::Retries \"7\";\r\n",
		"sources.list": "deb [trusted=yes] file:/srv/repository ./\r\n",
		"manifest":     `{"packages": [{"package": "pinned", "version": "1"}]}`,
		"updates":      "Unattended-Upgrade::Mail \"operator\";\n",
		"jail":         "[sshd]\r\nmaxretry = 9\r\n",
		"git/readme":   "cloned\n",
	})
	s.Run("bash", "-ec", `cd "my files/git" && git init -qb master && git add . && git -c user.name=t -c user.email=t@test commit -qm first`)
	for name, value := range map[string]string{
		"DIB_APT_CONF": "my files/apt.conf", "DIB_APT_SOURCES": "my files/sources.list", "DIB_DPKG_MANIFEST": "my files/manifest",
		"DIB_DEB_UPDATES_CONF": "my files/updates", "DIB_FAIL2BAN_CONF": "my files/jail", "DIB_REPOLOCATION_code": s.Path("my files/git"),
		"DIB_CLOUD_INIT_GROWPART_DEVICES": `['/dev/sda3', "/"]`, "DIB_MODPROBE_BLACKLIST": "pcspkr", "DIB_DHCP_TIMEOUT": "20",
		"DIB_LOCAL_CONFIG_USERNAME": "devuser", "DIB_DEV_USER_PWDLESS_SUDO": "yes",
	} {
		s.Set(name, value)
	}
	g.build(t, s, "disk-image-create", "-o", "node", "-t", "raw", "uses-helpers", "guest-probe")
	s.Run("/sbin/e2fsck", "-fn", "node.raw")
	site.Contains(t, s.Read("node.d/dib-manifests/dib-manifest-dpkg-node"), `"package": "pinned"`)

	hash := base64.StdEncoding.EncodeToString([]byte("$6$salt$hash"))
	machine := kernelBoot(s.Path("node.raw"), s.Path("node.vmlinuz"), s.Path("node.initrd"),
		`root=LABEL=cloudimg-rootfs sshkey="ssh-ed25519 AAAAkernel a@b" rootpwd=`+hash)
	machine.DiskSize = "8G"
	for slot := 4; slot <= 5; slot++ {
		machine.Network = append(machine.Network,
			"-netdev", fmt.Sprintf("user,id=net%d,net=10.0.%[1]d.0/24,restrict=on", slot),
			"-device", fmt.Sprintf("virtio-net-pci,netdev=net%d,addr=1%[1]d,romfile=", slot))
	}
	machine.Extra = append(machine.Extra, "-chardev", "null,id=second", "-device", "isa-serial,chardev=second,index=1")
	g.judge(t, machine.Run(t, g.program(t)))
}

func TestDebianDiskWith4KSectors(t *testing.T) {
	s, g := newDebianSite(t), readGroup(t, "disk")
	s.Set("DIB_DRACUT_ENABLED_MODULES", "- name: lvm\r\n  packages:\r\n    - lvm2\r\n")
	g.build(t, s, "disk-image-create", "-n", "-o", "disk", "-t", "raw", "debian-minimal", "guest-probe")
	s.Run("cmp", "--bytes=440", "disk.raw", "/dev/zero")

	machine := guest.Machine{
		Image: s.Path("disk.raw"), Format: "raw", Firmware: guest.UEFI,
		DiskOptions: ",logical_block_size=4096,physical_block_size=4096",
	}
	g.judge(t, machine.Run(t, g.program(t)))
}

func TestDebianRamdisks(t *testing.T) {
	s, g := newDebianSite(t), readGroup(t, "ramdisk")
	s.Set("DIB_DEPLOY_ISO_KERNEL_CMDLINE_ARGS", `word=a;b$c'd two="x y"`)
	g.build(t, s, "ramdisk-image-create", "-n", "-o", "deploy", "debian-minimal", "packs-own-ramdisk")
	s.Run("truncate", "--size=1M", "blank")
	blank := s.Path("blank")

	t.Run("kernel boot", func(t *testing.T) {
		machine := kernelBoot(blank, s.Path("deploy.kernel"), s.Path("deploy.initramfs"),
			"BOOTIF=01-52-54-00-12-34-56 ip=10.0.2.77:10.0.2.2:10.0.2.2:255.255.255.0")
		site.Contains(t, machine.Run(t, "ip -4 -brief address; ip route"), "10.0.2.77/24", "default via 10.0.2.2")
	})
	for _, firmware := range []guest.Firmware{guest.BIOS, guest.UEFI} {
		t.Run("CD by "+string(firmware), func(t *testing.T) {
			machine := guest.Machine{Image: blank, Format: "raw", Firmware: firmware, DiskOptions: ",bootindex=1", Extra: []string{
				"-no-reboot", "-drive", "if=none,id=cd,media=cdrom,file=" + s.Path("deploy.iso"), "-device", "ide-cd,drive=cd,bootindex=0",
			}}
			g.judge(t, machine.Run(t, g.program(t)))
		})
	}
	t.Run("packed by a third party", func(t *testing.T) {
		machine := kernelBoot(blank, s.Path("deploy.kernel"), s.Path("deploy.own"), "")
		report := machine.Run(t, `echo "$(findmnt -no FSTYPE /) $(</proc/1/comm)"; stat -c '%n %U:%G %a %F' /etc/shadow /usr/bin/sudo /dev/null`)
		site.Contains(t, report, "rootfs systemd", "/etc/shadow root:shadow 640", "/usr/bin/sudo root:root 4755", "/dev/null root:root 666 character")
	})
}

func TestDebianTools(t *testing.T) {
	s, g := newDebianSite(t), readGroup(t, "tools")
	s.Set("DIB_DEBOOTSTRAP_EXTRA_ARGS", "--include=hello")
	s.Set("DIB_SIMPLE_INIT_NO_DHCP_FALLBACK", "1")
	s.Set("DIB_PYPI_MIRROR_URL", "file:///srv/index")
	s.Set("DIB_NO_PYPI_PIP", "1")
	s.Element("runs-checks", site.Files{
		"checks":                   g.program(t),
		"cleanup.d/999-run-checks": site.Hook(`chroot "$TARGET_ROOT" /bin/bash -c "$(<"$TMP_HOOKS_PATH/checks")" >report`),
	})
	g.build(t, s, "disk-image-create", "-n", "-o", "tools", "debian-minimal", "uses-tools", "runs-checks")
	g.judge(t, s.Read("report"))
	if _, err := os.Stat(s.Path("tools.qcow2")); err == nil {
		t.Error("no-final-image let a disk be written")
	}
}
