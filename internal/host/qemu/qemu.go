// Package qemu puts together the command line of a virtual machine. The machine
// writes to an overlay, so its image is never changed.
package qemu

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/host/hosttool"
)

// Accel is how the guest's processor is run.
type Accel string

// Auto is KVM where this account can use it, and software emulation elsewhere.
const (
	Auto Accel = "auto"
	KVM  Accel = "kvm"
	TCG  Accel = "tcg"
)

type platform struct {
	arch, machine, emulatedCPU, console string
	// The packages that hold the emulator and the firmware, for messages.
	emulatorPackages, firmwarePackages string
}

var platforms = map[string]platform{
	// RHEL 10 needs x86-64-v3. Five-level paging is slow to emulate.
	"amd64": {"x86_64", "q35", "max,la57=off", "ttyS0", "qemu-system-x86", "ovmf (Debian) or edk2-ovmf (Fedora)"},
	// Pointer authentication, which max has, is slow to emulate.
	"arm64": {"aarch64", "virt", "cortex-a57", "ttyAMA0",
		"qemu-system-arm (Debian) or qemu-system-aarch64 (Fedora)", "qemu-efi-aarch64 (Debian) or edk2-aarch64 (Fedora)"},
}

// Console returns Linux's name for the serial port of an architecture.
func Console(arch string) string { return platforms[arch].console }

// Machine is a virtual machine with one disk, and no display, network or console.
type Machine struct {
	// Arch is amd64 or arm64.
	Arch     string
	Firmware Firmware
	Accel    Accel
	// CPU replaces the model that suits Accel.
	CPU             string
	CPUs, MemoryMiB int
	// Format is in QEMU's spelling.
	Image, Format string
	// DiskSize, such as "8G", makes the disk larger than the image.
	DiskSize string
	// DiskOptions are further properties of the disk's device, each after a comma.
	DiskOptions string
}

// Prepare puts the machine's own files in dir, and returns its command line.
func (m Machine) Prepare(dir string) ([]string, error) {
	p, known := platforms[m.Arch]
	if !known {
		return nil, fmt.Errorf("cannot boot the architecture %q; only amd64 and arm64", m.Arch)
	}
	processor, err := m.processor(p)
	if err != nil {
		return nil, err
	}
	emulator, err := findEmulator(m.Arch)
	if err != nil {
		return nil, err
	}
	firmware, err := m.Firmware.arguments(p, dir)
	if err != nil {
		return nil, err
	}
	if err := m.makeOverlay(dir); err != nil {
		return nil, err
	}
	return slices.Concat([]string{emulator, "-machine", p.machine}, processor, firmware, []string{
		"-m", strconv.Itoa(m.MemoryMiB), "-smp", strconv.Itoa(max(m.CPUs, 1)),
		"-display", "none", "-nodefaults", "-device", "virtio-rng-pci",
		"-drive", "if=none,id=root,format=qcow2,cache=unsafe,file=" + Escape(overlay(dir)),
		"-device", "virtio-blk-pci,drive=root,bootindex=0" + m.DiskOptions,
	}), nil
}

func findEmulator(arch string) (string, error) {
	p := platforms[arch]
	if path, err := exec.LookPath("qemu-system-" + p.arch); err == nil {
		return path, nil
	}
	// RHEL has it only here.
	if path, err := exec.LookPath("/usr/libexec/qemu-kvm"); err == nil && arch == runtime.GOARCH {
		return path, nil
	}
	return "", fmt.Errorf("qemu-system-%s is missing; install the package %s", p.arch, p.emulatorPackages)
}

// Check says what the host lacks to start a guest of an architecture by UEFI.
func Check(arch string) error {
	if _, err := findEmulator(arch); err != nil {
		return err
	}
	_, err := UEFI.find(platforms[arch])
	return err
}

var kvmDevice = "/dev/kvm"

// CheckKVM says why a guest of an architecture cannot use KVM.
func CheckKVM(arch string) error {
	if arch != runtime.GOARCH {
		return fmt.Errorf("the image is for %s and this host is %s", arch, runtime.GOARCH)
	}
	device, err := os.OpenFile(kvmDevice, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return device.Close()
}

func (m Machine) processor(p platform) ([]string, error) {
	emulated := []string{"-accel", "tcg", "-cpu", cmp.Or(m.CPU, p.emulatedCPU)}
	if m.Accel == TCG {
		return emulated, nil
	}
	if err := CheckKVM(m.Arch); err != nil && m.Accel == KVM {
		return nil, fmt.Errorf("KVM is not usable: %w; --accel tcg emulates the processor", err)
	} else if err != nil {
		return emulated, nil
	}
	args := []string{"-accel", "kvm", "-cpu", cmp.Or(m.CPU, "max")}
	if m.Arch == "arm64" {
		args = append(args, "-machine", "gic-version=max")
	}
	if m.Accel != KVM {
		// QEMU takes the first that starts.
		args = append(args, "-accel", "tcg")
	}
	return args, nil
}

// Forward leads a TCP port on the host's loopback address to one of the guest.
type Forward struct{ Host, Guest uint16 }

// Network returns the arguments for one interface with DHCP. Unless it is open,
// the guest reaches neither the host nor anything beyond.
func Network(open bool, forwards ...Forward) []string {
	backend := "user,id=net,restrict=on"
	if open {
		backend = "user,id=net"
	}
	for _, f := range forwards {
		backend += fmt.Sprintf(",hostfwd=tcp:127.0.0.1:%d-:%d", f.Host, f.Guest)
	}
	return []string{"-netdev", backend, "-device", "virtio-net-pci,netdev=net,romfile="}
}

// Escape returns text as one value in a list of QEMU's options.
func Escape(text string) string { return strings.ReplaceAll(text, ",", ",,") }

func overlay(dir string) string { return filepath.Join(dir, "overlay.qcow2") }

func (m Machine) makeOverlay(dir string) error {
	image, err := filepath.Abs(m.Image)
	if err != nil {
		return err
	}
	args := []string{"create", "-f", "qcow2", "-b", image, "-F", m.Format, overlay(dir)}
	if m.DiskSize != "" {
		args = append(args, m.DiskSize)
	}
	return runTool(dir, "qemu-img", args...)
}

// Overwrite changes what the machine that was prepared in dir finds on its disk.
func Overwrite(dir string, offset int64, content []byte) error {
	if err := os.WriteFile(filepath.Join(dir, "content"), content, 0o600); err != nil {
		return err
	}
	return runTool(dir, "qemu-io", "-f", "qcow2", "-t", "unsafe",
		"-c", fmt.Sprintf("write -s content %d %d", offset, len(content)), overlay(dir))
}

func runTool(dir, name string, args ...string) error {
	if err := hosttool.Require(name, "qemu-utils", "booting an image"); err != nil {
		return err
	}
	tool := exec.Command(name, args...)
	tool.Dir = dir
	_, err := hosttool.Run(context.Background(), tool)
	return err
}
