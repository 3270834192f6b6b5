//go:build slow

package arm64_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// exitWithUID returns an arm64 program whose status is its effective user id.
func exitWithUID(t *testing.T) []byte {
	const address, headerSize, segmentSize = 0x400000, 64, 56
	code := []uint32{
		0xd28015e8, 0xd4000001, // mov x8, geteuid; svc 0
		0xd2800ba8, 0xd4000001, // mov x8, exit; svc 0
	}
	size := uint64(headerSize + segmentSize + 4*len(code))
	var program bytes.Buffer
	for _, part := range []any{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_AARCH64), Version: uint32(elf.EV_CURRENT),
			Entry: address + headerSize + segmentSize, Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: address, Filesz: size, Memsz: size, Align: 1 << 16},
		code,
	} {
		if err := binary.Write(&program, binary.LittleEndian, part); err != nil {
			t.Fatal(err)
		}
	}
	return program.Bytes()
}

func TestForeignProgramsRunInTheSandboxOnly(t *testing.T) {
	for spelling, newSite := range map[string]func(testing.TB) *site.Site{"arm64": site.New, "aarch64": site.NewAsRoot} {
		t.Run(spelling, func(t *testing.T) {
			s := newSite(t)
			s.Set("SITE", s.Dir)
			s.Write(".", site.Files{"program": string(exitWithUID(t))})
			s.Element("foreign", site.Files{
				"root.d/50-foreign": site.Hook(`
					install -o 42 -m 4755 "$SITE/program" "$TARGET_ROOT/usr/bin/foreign"
					"$TARGET_ROOT/usr/bin/foreign" || echo "on the host's side $?" >>"$TARGET_ROOT/report"
					echo >"$SITE/pause" && cat "$SITE/resume"`),
				"install.d/50-foreign": site.Hook(`
					foreign || echo "in the image $?" >>/report
					echo "$ARCH is $INGOT_ARCH" >>/report`),
			})
			// The program also runs outside the sandbox, before and during the build.
			output := s.Run("bash", "-c", `
				chmod +x program && mkfifo pause resume
				./program 2>/dev/null; echo $?
				{ read -t 600 <>pause; ./program 2>/dev/null; echo $? >during; echo >resume; } >/dev/null 2>&1 &
				disk-image-create -a "$0" -n -t tar,raw tiny foreign block-device-efi || { kill $!; exit 1; }`, spelling)
			if before, _, _ := strings.Cut(output, "\n"); s.Read("during") != before+"\n" {
				t.Errorf("outside the sandbox the program's status went from %s to %s", before, s.Read("during"))
			}
			site.Contains(t, s.ReadTar("image.tar")["/report"].Content, "on the host's side 42", "in the image 42", spelling+" is arm64")
		})
	}
}

// smallInitramfs spares the emulator from examining hundreds of drivers.
var smallInitramfs = site.Files{"pre-install.d/01-small-initramfs": site.Hook(`
	mkdir -p /etc/initramfs-tools/conf.d /usr/share/initramfs-tools/modules.d
	echo MODULES=list >/etc/initramfs-tools/conf.d/small
	printf '%s\n' virtio_pci virtio_blk ext4 >/usr/share/initramfs-tools/modules.d/small`)}

func TestDebianBoots(t *testing.T) {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Element("small-initramfs", smallInitramfs)
	start := time.Now()
	s.Build("-a", "arm64", "-n", "-u", "-o", "arm", "--logfile", "build.log", "debian-minimal", "vm", "guest-probe", "small-initramfs")
	t.Logf("built in %s", time.Since(start).Round(time.Second))

	report := guest.Machine{Image: s.Path("arm.qcow2"), Firmware: guest.ARM64UEFI}.Run(t, `
		echo "$(uname -m) runs $(dpkg --print-architecture) packages"
		echo "state $(systemctl is-system-running --wait)"
		systemctl --failed --no-legend
		cat /proc/cmdline
		ls /boot/efi/EFI/BOOT
		echo "unfinished packages: [$(dpkg --audit)]"
		echo "emulators: [$(find /usr/bin /usr/local /usr/libexec -name 'qemu-*')]"`)
	t.Log(report)
	site.Contains(t, report, "aarch64 runs arm64 packages", "state running", "console=ttyAMA0", "BOOTAA64.EFI",
		"unfinished packages: []", "emulators: []")
}
