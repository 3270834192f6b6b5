package qemu

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Firmware is what starts the machine.
type Firmware string

// SecureBoot is UEFI with the distribution's keys enrolled.
const (
	BIOS       Firmware = "bios"
	UEFI       Firmware = "uefi"
	SecureBoot Firmware = "secure-boot"
)

// descriptor is how distributions announce a firmware, as QEMU's
// docs/interop/firmware.json lays down.
type descriptor struct {
	Interfaces []string `json:"interface-types"`
	Mapping    struct {
		Device    string    `json:"device"`
		Code      flashFile `json:"executable"`
		Variables flashFile `json:"nvram-template"`
	} `json:"mapping"`
	Targets []struct {
		Architecture string   `json:"architecture"`
		Machines     []string `json:"machines"`
	} `json:"targets"`
	Features []string `json:"features"`
}

type flashFile struct {
	Path   string `json:"filename"`
	Format string `json:"format"`
}

func (f flashFile) drive(path string) string {
	return "if=pflash,format=" + cmp.Or(f.Format, "raw") + ",file=" + Escape(path)
}

func (d *descriptor) suits(f Firmware, p platform) bool {
	if !slices.Contains(d.Interfaces, "uefi") || d.Mapping.Device != "flash" || d.Mapping.Variables.Path == "" ||
		slices.Contains(d.Features, "enrolled-keys") != (f == SecureBoot) {
		return false
	}
	for _, target := range d.Targets {
		hasMachine := slices.ContainsFunc(target.Machines, func(pattern string) bool { return strings.Contains(pattern, p.machine) })
		if target.Architecture == p.arch && hasMachine {
			return true
		}
	}
	return false
}

// Debian 12 announces a firmware for arm64 that it does not ship.
func (d *descriptor) installed() bool {
	_, err := os.Stat(d.Mapping.Code.Path)
	return err == nil
}

func (d *descriptor) needsSMM() bool { return slices.Contains(d.Features, "requires-smm") }

// In descriptorDirs, a later file hides an earlier one of the same name.
var descriptorDirs = func() []string {
	dirs := []string{"/usr/share/qemu/firmware", "/etc/qemu/firmware"}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "qemu/firmware"))
	}
	return dirs
}

func (f Firmware) find(p platform) (*descriptor, error) {
	paths := map[string]string{}
	for _, dir := range descriptorDirs() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			paths[entry.Name()] = filepath.Join(dir, entry.Name())
		}
	}
	var suitable []*descriptor
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		content, _ := os.ReadFile(paths[name])
		if d := new(descriptor); json.Unmarshal(content, d) == nil && d.suits(f, p) && d.installed() {
			suitable = append(suitable, d)
		}
	}
	if len(suitable) == 0 {
		return nil, fmt.Errorf("this host has no %s firmware for %s; install the package %s", f, p.arch, p.firmwarePackages)
	}
	// SMM is slow to emulate, and not every KVM has it.
	return suitable[max(0, slices.IndexFunc(suitable, func(d *descriptor) bool { return !d.needsSMM() }))], nil
}

func (f Firmware) arguments(p platform, dir string) ([]string, error) {
	if f == BIOS {
		if p.arch != "x86_64" {
			return nil, errors.New("only amd64 has a BIOS; use --firmware uefi")
		}
		// GRUB's default graphical menu hangs under a BIOS that has no such card.
		// The slot is a late one, so that network cards keep their names.
		return []string{"-device", "VGA,addr=1d"}, nil
	}
	d, err := f.find(p)
	if err != nil {
		return nil, err
	}
	variables, err := os.ReadFile(d.Mapping.Variables.Path)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(dir, "variables.fd")
	args := []string{"-drive", d.Mapping.Code.drive(d.Mapping.Code.Path) + ",readonly=on", "-drive", d.Mapping.Variables.drive(own)}
	if d.needsSMM() {
		args = append(args, "-machine", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on")
	}
	return args, os.WriteFile(own, variables, 0o600)
}
