package library_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestOlderNamesOfElements(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	site.Contains(t, s.Run("ingot", "plan", "debian-systemd", "vm", "lvm"), "debian-minimal", "lvm2", "50-bootloader")
	s.Set("DIB_MODPROBE_BLACKLIST", "pcspkr")
	site.Contains(t, s.BuildTar("modprobe-blacklist", "dracut-network")["/etc/modprobe.d/blacklist.conf"].Content, "blacklist pcspkr\n")
}
