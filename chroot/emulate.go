package chroot

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"

	hostarch "github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/host/place"
)

// machines lists the architectures that can be emulated, by Debian name.
var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// FindEmulator returns the static qemu-user that Emulate needs for arch. The
// path is empty if the host runs such programs already.
func FindEmulator(arch string) (string, error) {
	if arch == runtime.GOARCH || arch == "i386" && runtime.GOARCH == "amd64" {
		return "", nil
	}
	if _, known := machines[arch]; !known {
		return "", fmt.Errorf("cannot build for %q on %s; use -a amd64 or -a arm64", arch, runtime.GOARCH)
	}
	name := "qemu-" + hostarch.Of(arch).Kernel
	handler, _ := os.ReadFile("/proc/sys/fs/binfmt_misc/" + name)
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	emulator, err := chooseEmulator(name, findStatic(name+"-static", name), string(handler), string(release), place.Current())
	if err != nil {
		return "", fmt.Errorf("building for %s on %s needs %w", arch, runtime.GOARCH, err)
	}
	return emulator, nil
}

// chooseEmulator prefers a handler of the sandbox's own, since the host's may
// lack flag C, without which sudo does not work in the image.
func chooseEmulator(name, static, hostHandler, kernelRelease string, here place.Place) (string, error) {
	var major, minor int
	_, _ = fmt.Sscanf(kernelRelease, "%d.%d", &major, &minor)
	// Since then, each user namespace can have a binfmt_misc.
	canRegister := major > 6 || major == 6 && minor >= 7
	switch {
	case canRegister && static != "":
		return static, nil
	case usableHandler.MatchString(hostHandler):
		return "", nil
	case canRegister:
		return "", fmt.Errorf("a static %s; fix: %s", name, here.Install("qemu-user-static"))
	}
	return "", fmt.Errorf("a static %s registered with the host's kernel, as it is older than Linux 6.7; "+
		"fix: %s", name, here.OnKernel("apt-get install qemu-user-static binfmt-support"))
}

// usableHandler matches a binfmt_misc entry with flag F, which keeps it working in a chroot.
var usableHandler = regexp.MustCompile(`(?s)^enabled\n.*\nflags: [A-Z]*F`)

func findStatic(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil && isStatic(path) {
			return path
		}
	}
	return ""
}

func isStatic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
}

// Emulate makes programs for arch run in this sandbox, and nowhere else.
func (s *Sandbox) Emulate(arch, emulator string) error {
	const dir = Dir + "/binfmt_misc"
	if err := mountNew("binfmt_misc", dir, 0, ""); err != nil {
		return fmt.Errorf("emulate %s: %w; fix: %s", arch, err, place.Current().OnKernel("modprobe binfmt_misc"))
	}
	// A 64-bit little-endian ELF header, executable or shared, up to e_machine.
	const (
		magic = `\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x%02x\x00`
		mask  = `\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff`
	)
	// P keeps the program's name, O and C let setuid work, and F opens the
	// emulator now, so that no image needs a copy of it.
	rule := fmt.Sprintf(":%s:M::"+magic+":%s:%s:POCF", arch, int(machines[arch]), mask, emulator)
	if err := os.WriteFile(dir+"/register", []byte(rule), 0); err != nil {
		return fmt.Errorf("emulate %s with %s: %w", arch, emulator, err)
	}
	return nil
}
