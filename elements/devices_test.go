package elements_test

import (
	"slices"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestLoopDevicesAreForeseen(t *testing.T) {
	for code, want := range map[string]bool{
		`sudo mount -o loop "$ISO" /mnt`:           true,
		`mount -o ro,loop,offset=512 $f /mnt`:      true,
		`sudo -E /bin/mount "$dir/tools.iso" /mnt`: true,
		`dev=$(sudo losetup --show -f "$f")`:       true,
		`kpartx -av $f`:                            true,
		`qemu-nbd -c /dev/nbd0 $f`:                 true,
		`mount --bind a.img b.img`:                 false,
		`mount -t proc none /proc # no loop`:       false,
		"cat >/etc/rc <<EOF\nlosetup -f /x\nEOF":   false,
		`echo losetup -f x; losetup -a`:            false,
	} {
		catalog, err := elements.Open(fixture.Files{"mine/root.d/10-mine=0755": "#!/bin/bash\n" + code + "\n"}.Dir(t))
		fixture.Check(t, err)
		set, _ := catalog.Inspect("mine")
		if got := slices.ContainsFunc(set.Mistakes, func(m elements.Mistake) bool { return m.Kind == elements.NeedsDevice }); got != want {
			t.Errorf("%s: got warnings %q", code, set.Warnings)
		}
	}
}
