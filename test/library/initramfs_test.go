//go:build slow

package library_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestTheQuickInitramfsHoldsWhatTheStockOneDoes(t *testing.T) {
	for _, release := range []string{"bookworm", "trixie"} {
		s := site.New(t)
		s.ShareCache()
		s.Set("DIB_RELEASE", release)
		s.Element("compare", site.Files{"post-install.d/50-compare": site.Hook(`
			test ! -L /usr/share/initramfs-tools/conf-hooks.d/zz-ingot
			cd "$(mktemp -d)"
			mkinitramfs -o stock.img "$(ls /lib/modules)"
			unmkinitramfs stock.img stock && unmkinitramfs /boot/initrd.img-* quick
			list() { (cd "$1" && find . -printf '%p %m %U:%G %n %y %l\n' | sort); }
			diff <(list stock) <(list quick) && diff -r --no-dereference stock quick || exit 1
			list quick | grep -c '\.ko' >/modules
			rm -r "$PWD"`)})
		s.Build("-t", "tar", "debian-minimal", "compare")
		if count, _ := strconv.Atoi(strings.TrimSpace(s.ReadTar("image.tar")["/modules"].Content)); count < 300 {
			t.Errorf("the initramfs of %s has %d modules", release, count)
		}
	}
}
