package chroot

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/host/place"
)

func TestChooseEmulator(t *testing.T) {
	const (
		static  = "/usr/bin/qemu-aarch64-static"
		handler = "enabled\ninterpreter /usr/libexec/qemu-binfmt/aarch64-binfmt-P\nflags: POF\noffset 0\nmagic 7f454c46\n"
		install = "fix: sudo apt-get install qemu-user-static"
	)
	for name, c := range map[string]struct{ static, handler, kernel, want, fix string }{
		"its own":            {static, "", "6.7.0-1-amd64\n", static, ""},
		"its own first":      {static, handler, "7.0.1", static, ""},
		"the host's":         {"", handler, "6.12.3", "", ""},
		"old kernel":         {static, handler, "6.1.0", "", ""},
		"none":               {"", "", "6.12.3", "", install},
		"old, unregistered":  {static, "", "5.14.0", "", install + " binfmt-support"},
		"lost in the chroot": {"", strings.Replace(handler, "POF", "PO", 1), "6.8", "", install},
		"switched off":       {"", strings.Replace(handler, "enabled", "disabled", 1), "6.8", "", install},
	} {
		got, err := chooseEmulator("qemu-aarch64", c.static, c.handler, c.kernel, place.Place{})
		if got != c.want || (err == nil) != (c.fix == "") || err != nil && !strings.HasSuffix(err.Error(), c.fix) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestADynamicEmulatorIsPassedOver(t *testing.T) {
	if path := findStatic("no-such-program", "bash"); path != "" {
		t.Errorf("found %s, whose libraries an image would lack", path)
	}
}
