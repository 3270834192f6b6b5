package qemu

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestKVMIsUsedWhereItsDeviceOpens(t *testing.T) {
	defer func(old string) { kvmDevice = old }(kvmDevice)
	foreign := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for _, c := range []struct {
		device, arch string
		accel        Accel
		want         string
	}{
		{os.DevNull, runtime.GOARCH, Auto, "[-accel kvm -cpu max"},
		{os.DevNull, runtime.GOARCH, TCG, "[-accel tcg"},
		{os.DevNull, foreign, Auto, "[-accel tcg"},
		{os.DevNull, foreign, KVM, "KVM is not usable: the image is for " + foreign},
		{"absent", runtime.GOARCH, Auto, "[-accel tcg"},
		{"absent", runtime.GOARCH, KVM, "KVM is not usable: open absent"},
	} {
		kvmDevice = c.device
		if got := fmt.Sprint(Machine{Arch: c.arch, Accel: c.accel}.processor(platforms[c.arch])); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestFirmwareComesFromDescriptors(t *testing.T) {
	defer func(old func() []string) { descriptorDirs = old }(descriptorDirs)
	system, own := t.TempDir(), t.TempDir()
	descriptorDirs = func() []string { return []string{system, own} }
	describe := func(dir, name, features string) {
		text := fmt.Sprintf(`{"interface-types": ["uefi"], "features": [%s], "targets": [{"architecture": "x86_64", "machines": ["pc-q35-*"]}],
			"mapping": {"device": "flash", "executable": {"filename": %q, "format": "qcow2"}, "nvram-template": {"filename": %q}}}`,
			features, dir+"/a,"+name, os.DevNull)
		for _, file := range []string{name, "a," + name} {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			text = ""
		}
	}
	want := func(f Firmware, arch, part string) {
		t.Helper()
		if got := fmt.Sprint(f.arguments(platforms[arch], t.TempDir())); !strings.Contains(got, part) {
			t.Errorf("%s for %s: no %q in %s", f, arch, part, got)
		}
	}
	describe(system, "40.json", `"enrolled-keys", "requires-smm"`)
	describe(system, "50.json", `"requires-smm"`)
	want(UEFI, "amd64", "50.json")
	describe(system, "60.json", "")
	want(UEFI, "amd64", "format=qcow2,file="+system+"/a,,60.json,readonly=on")
	describe(own, "60.json", "")
	want(UEFI, "amd64", own)
	if err := os.Remove(own + "/a,60.json"); err != nil {
		t.Fatal(err)
	}
	want(UEFI, "amd64", "50.json")
	want(SecureBoot, "amd64", "40.json")
	want(SecureBoot, "amd64", "smm=on")
	want(UEFI, "arm64", "install the package qemu-efi-aarch64")
	want(BIOS, "amd64", "-device VGA")
	want(BIOS, "arm64", "only amd64 has a BIOS")
}

func TestNetworkIsClosedUnlessAsked(t *testing.T) {
	if got := Network(false, Forward{2222, 22})[1]; got != "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:2222-:22" {
		t.Errorf("closed: %s", got)
	}
	if got := Network(true)[1]; got != "user,id=net" {
		t.Errorf("open: %s", got)
	}
}
