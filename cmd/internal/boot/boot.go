// Package boot starts an image in QEMU, through its own firmware and boot
// loader, for a console or to run one command in it.
package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/read/identify"
)

// Options describes one boot. Arch, Firmware, Kernel and Ramdisk are found from
// the image unless set.
type Options struct {
	Image           string
	Arch            string
	Firmware        qemu.Firmware
	Accel           qemu.Accel
	CPUs, MemoryMiB int
	// DiskBytes makes the disk larger than the image.
	DiskBytes int64
	// Network lets the guest reach what the host can.
	Network  bool
	Forwards []qemu.Forward
	// Kernel and Ramdisk start the image in place of its boot loader.
	Kernel, Ramdisk, KernelArguments string
	QEMUArguments                    []string
	// Timeout is no limit if zero.
	Timeout time.Duration
	// ConsoleLog, if set, gets a copy of the console.
	ConsoleLog     io.Writer
	Stdout, Stderr io.Writer
	// Notice gets lines for the user.
	Notice func(string)
	// Progress, if set, often gets the state of the boot in Run, and nothing once it is over.
	Progress func(status string)
}

// ErrTimeout says that Options.Timeout has passed.
var ErrTimeout = errors.New("timed out")

var qemuFormats = map[identify.Format]string{
	identify.Raw: "raw", identify.QCOW2: "qcow2", identify.VHD: "vpc",
	identify.VHDX: "vhdx", identify.VMDK: "vmdk", identify.VDI: "vdi",
}

// machine is a guest that is ready to start.
type machine struct {
	Options
	dir   string
	args  []string
	image *identify.File
	// probe is nil if only QEMU can read the image.
	probe *identify.Probe
}

func prepare(options Options) (_ *machine, err error) {
	m := &machine{Options: options}
	if m.image, err = identify.Open(m.Image); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			m.close()
		}
	}()
	if err := m.inspect(); err != nil {
		return nil, err
	}
	if m.dir, err = os.MkdirTemp("", "ingot-boot-"); err != nil {
		return nil, err
	}
	if m.dir, err = filepath.Abs(m.dir); err != nil {
		return nil, err
	}
	hardware := qemu.Machine{
		Arch: m.Arch, Firmware: m.Firmware, Accel: m.Accel, CPUs: m.CPUs, MemoryMiB: m.MemoryMiB,
		Image: m.Image, Format: qemuFormats[m.image.Format],
	}
	if m.DiskBytes > 0 {
		hardware.DiskSize = fmt.Sprint(m.DiskBytes)
	}
	if m.Kernel != "" {
		hardware.DiskOptions = ",bootindex=1" // the kernel has 0
	}
	if m.args, err = hardware.Prepare(m.dir); err != nil {
		return nil, err
	}
	m.args = slices.Concat(m.args, qemu.Network(m.Network, m.Forwards...), m.kernelArguments())
	return m, nil
}

func (m *machine) close() {
	_ = m.image.Close()
	_ = os.RemoveAll(m.dir)
}

// inspect fills in the options that the image can answer.
func (m *machine) inspect() error {
	if err := m.image.RequireImage(); err != nil {
		return err
	}
	if qemuFormats[m.image.Format] == "" {
		return fmt.Errorf("%s is not a disk image: its format is %s", m.Image, m.image.Format)
	}
	if disk, err := m.image.Disk(); err == nil && m.DiskBytes > 0 && m.DiskBytes < disk.Size() {
		return fmt.Errorf("--disk-size is less than the %d MiB of %s", disk.Size()>>20, m.Image)
	}
	found := identify.Probe{BIOS: true}
	var err error
	if m.probe, err = m.image.Probe(); err == nil {
		found = *m.probe
	} else if r, _, err := buildrecord.ForFile(m.Image); err == nil {
		found = identify.Probe{Architecture: r.Image.Architecture,
			BIOS: slices.Contains(r.Image.Firmware, buildrecord.BIOS), UEFI: slices.Contains(r.Image.Firmware, buildrecord.UEFI)}
	}
	m.Arch = cmp.Or(m.Arch, found.Architecture, runtime.GOARCH)
	if m.Kernel == "" && !found.HasBootLoader() {
		if m.Kernel, m.Ramdisk = m.image.KernelAndRamdisk(); m.Kernel == "" && m.Firmware == "" {
			return fmt.Errorf("%s has no boot loader; build it with the element vm or baremetal, or give --kernel and --ramdisk", m.Image)
		}
	}
	if m.Kernel == "" && m.KernelArguments != "" {
		return fmt.Errorf("--append needs --kernel, since the boot loader of %s has its own arguments", m.Image)
	}
	// As a cloud does, by the property that ingot upload sets.
	if m.Arch == "arm64" || found.UEFI && m.Kernel == "" {
		m.Firmware = cmp.Or(m.Firmware, qemu.UEFI)
	}
	m.Firmware = cmp.Or(m.Firmware, qemu.BIOS)
	return nil
}

func (m *machine) kernelArguments() []string {
	if m.Kernel == "" {
		return nil
	}
	root := "/dev/vda"
	if m.probe != nil && m.probe.Partitioned {
		for _, volume := range m.probe.Volumes {
			if _, err := volume.Lookup(volume.Root, "/etc/os-release"); err == nil {
				root = "UUID=" + volume.UUID
			}
		}
	}
	// Of two values, the kernel takes the later.
	args := []string{"-kernel", m.Kernel, "-append", strings.TrimSpace("root=" + root + " rw console=" + qemu.Console(m.Arch) + " " + m.KernelArguments)}
	if m.Ramdisk != "" {
		args = append(args, "-initrd", m.Ramdisk)
	}
	return args
}

func (m *machine) emulated() bool { return !slices.Contains(m.args, "kvm") }

func (m *machine) summary() string {
	how := string(m.Firmware)
	if m.Kernel != "" {
		how = "kernel " + m.Kernel
	}
	accel := "KVM"
	if m.emulated() {
		accel = "software emulation"
	}
	return fmt.Sprintf("booting %s (%s, %s, %s)", m.Image, m.Arch, how, accel)
}

func (m *machine) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if m.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, m.Timeout, fmt.Errorf("%w after %v", ErrTimeout, m.Timeout))
}

func (m *machine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, m.args[0], slices.Concat(m.args[1:], args, m.QEMUArguments)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	// This lets QEMU restore the terminal.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Console connects the guest's serial port to stdin and Options.Stdout, until
// the guest powers off or the user quits.
func Console(ctx context.Context, options Options, stdin io.Reader) error {
	m, err := prepare(options)
	if err != nil {
		return err
	}
	defer m.close()
	ctx, cancel := m.limit(ctx)
	defer cancel()
	m.Notice(m.summary() + "; press Ctrl-A, then X, to quit")
	cmd := m.command(ctx, "-serial", "mon:stdio")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, m.Stdout, m.Stderr
	if m.ConsoleLog != nil {
		cmd.Stdout = io.MultiWriter(m.Stdout, m.ConsoleLog)
	}
	if err = cmd.Run(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("QEMU: %w", err)
	}
	return nil
}
