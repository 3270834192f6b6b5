// Package guest boots an image in QEMU, under software emulation and with no
// way out to any network, and runs a script in it. The image must have been
// built with the test element guest-probe.
package guest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/host/qemu"
)

// Firmware is what starts the machine.
type Firmware string

// The firmwares, all from Debian's packages.
const (
	BIOS       Firmware = "bios"
	UEFI       Firmware = "uefi"
	SecureBoot Firmware = "secure-boot"
	ARM64UEFI  Firmware = "arm64-uefi"
)

// RebootStatus, as a script's exit status, runs it again after a reboot.
const RebootStatus = 111

// QuickCPU is x86-64-v2 by AMD. On Intel's, Linux isolates its page tables,
// which is slow to emulate.
const QuickCPU = "qemu64,vendor=AuthenticAMD,+ssse3,+sse4.1,+sse4.2,+popcnt"

// hungAfter is generous, since an emulated guest on a busy host is many times slower than alone.
const hungAfter = 45 * time.Minute

// Machine describes one boot.
type Machine struct {
	// Image is never changed. Format is qcow2 unless set.
	Image, Format string
	Firmware      Firmware
	// DiskSize, such as "8G", makes the disk larger than the image.
	DiskSize string
	// DiskOptions are further properties of the disk's device, each after a comma.
	DiskOptions string
	// Variables, if set, is a file of UEFI variables that an earlier boot left.
	Variables string
	// Seed holds the files of a NoCloud seed.
	Seed map[string]string
	// Network replaces the QEMU arguments for one isolated interface with DHCP.
	Network []string
	// Extra is further QEMU arguments.
	Extra   []string
	Timeout time.Duration
}

// Run boots the machine, runs a bash script as root once it is up, and returns
// the script's output. The test fails unless the script succeeds.
func (m Machine) Run(t testing.TB, script string) string {
	t.Helper()
	output, err := m.Try(t, script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// Try is Run for use from any goroutine.
func (m Machine) Try(t testing.TB, script string) (string, error) {
	const probeSize = 4 << 20
	dir := t.TempDir()
	probe, console := filepath.Join(dir, "probe"), filepath.Join(dir, "console")
	if err := os.WriteFile(probe, append([]byte(script), make([]byte, probeSize-len(script))...), 0o600); err != nil {
		return "", err
	}
	args, err := m.arguments(dir)
	if err != nil {
		return "", err
	}
	args = append(args, "-serial", "file:"+console,
		"-drive", "if=none,id=probe,format=raw,file="+probe, "-device", "virtio-blk-pci,drive=probe,serial=ingot-probe")

	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(m.Timeout, hungAfter))
	defer cancel()
	go stopAtPanic(ctx, cancel, console)
	emulator := exec.CommandContext(ctx, args[0], args[1:]...)
	emulator.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	complaint, err := emulator.CombinedOutput()

	written, _ := os.ReadFile(probe)
	written, _, _ = bytes.Cut(written, []byte{0})
	output, status, finished := strings.Cut(string(written), "\nguest-probe status ")
	if !finished {
		screen, _ := os.ReadFile(console)
		return "", fmt.Errorf("the script never finished (%w): %s\nend of the console:\n%s", cmp.Or(err, errors.New("QEMU ended")), complaint, screen[max(0, len(screen)-6000):])
	}
	if status != "0" {
		return output, fmt.Errorf("the script exited with status %s:\n%s", status, output)
	}
	return output, nil
}

func stopAtPanic(ctx context.Context, stop func(), console string) {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Second) {
		if screen, _ := os.ReadFile(console); bytes.Contains(screen, []byte("end Kernel panic")) {
			stop()
		}
	}
}

func (m Machine) arguments(dir string) ([]string, error) {
	hardware := qemu.Machine{
		Arch: "amd64", Firmware: qemu.Firmware(cmp.Or(m.Firmware, BIOS)), Accel: qemu.TCG, CPU: QuickCPU, MemoryMiB: 1536,
		Image: m.Image, Format: cmp.Or(m.Format, "qcow2"), DiskSize: m.DiskSize, DiskOptions: m.DiskOptions,
	}
	if m.Firmware == ARM64UEFI {
		hardware.Arch, hardware.Firmware, hardware.CPU = "arm64", qemu.UEFI, ""
	}
	args, err := hardware.Prepare(dir)
	if err != nil {
		return nil, err
	}
	if m.Variables != "" {
		if err := run("cp", m.Variables, filepath.Join(dir, "variables.fd")); err != nil {
			return nil, err
		}
	}
	if m.Seed != nil {
		seed, err := makeSeed(dir, m.Seed)
		if err != nil {
			return nil, err
		}
		args = append(args, "-drive", "if=none,id=seed,format=raw,file="+seed, "-device", "virtio-blk-pci,drive=seed")
	}
	if m.Network == nil {
		m.Network = qemu.Network(false)
	}
	return slices.Concat(args, m.Network, m.Extra), nil
}

func makeSeed(dir string, files map[string]string) (string, error) {
	seed := filepath.Join(dir, "seed.img")
	if err := run("/usr/sbin/mkfs.vfat", "-n", "CIDATA", "-C", seed, "2048"); err != nil {
		return "", err
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return "", err
		}
		if err := run("mcopy", "-i", seed, path, "::"); err != nil {
			return "", err
		}
	}
	return seed, nil
}

func run(args ...string) error {
	if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", args[0], err, output)
	}
	return nil
}
