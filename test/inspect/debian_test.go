//go:build slow

package inspect_test

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// newDebianSite has vendor.qcow2, an image of Ingot's own with no record beside it.
func newDebianSite(t testing.TB) *site.Site {
	s := site.New(t)
	s.ShareCache()
	s.Run("DIB_RELEASE=bookworm", "DIB_GRUB_TIMEOUT=0", "disk-image-create", "-o", "vendor", "debian-minimal", "vm", "block-device-efi", "guest-probe",
		"-p", "btrfs-progs,dosfstools,e2fsprogs,fdisk,lvm2,thin-provisioning-tools,xfsprogs")
	s.Run("mv", "vendor.d", "record")
	return s
}

func TestDebian(t *testing.T) {
	s := newDebianSite(t)
	t.Run("trivy", func(t *testing.T) { trivyMatchesEverySource(t, s) })

	page, err := os.ReadFile(site.Checkout() + "/docs/guides/vendor-image.md")
	fixture.Check(t, err)
	var guide string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		guide += block[1]
	}
	site.Contains(t, shell(s, guide), "Files of figlet", "This machine is managed by the site.\nuid=", "/sys/firmware/efi")
	t.Log(regexp.MustCompile(`(?m)^ {6}.*\n`).ReplaceAllString(s.Read("changes.txt"), ""))
	equal(t, "the fstab and GRUB's configuration", s.Run("ingot", "cat", "out/site.qcow2", "/etc/fstab", "/boot/grub/grub.cfg"),
		s.Run("ingot", "cat", "vendor.qcow2", "/etc/fstab", "/boot/grub/grub.cfg"))
	t.Run("update-grub", func(t *testing.T) { updateGRUBFindsTheRoot(t, s) })
	t.Run("guest", func(t *testing.T) { agreesWithAGuest(t, s) })
}

// updateGRUBFindsTheRoot does what a new kernel does, with the settings of
// Debian's installer in place of Ingot's.
func updateGRUBFindsTheRoot(t *testing.T, s *site.Site) {
	s.Element("kernel", site.Files{"install.d/50-kernel": site.Hook(`sed -i '/^GRUB_DEVICE=/d; /^GRUB_DISABLE_LINUX_UUID=/d' /etc/default/grub; update-grub`)})
	s.Run("ingot", "customize", "vendor.qcow2", "-t", "tar", "-o", "updated", "kernel")
	id := regexp.MustCompile(`--set=root .*?([0-9a-f-]{36})`).FindStringSubmatch(s.Run("ingot", "cat", "vendor.qcow2", "/boot/grub/grub.cfg"))[1]
	site.Contains(t, s.Run("ingot", "cat", "updated.tar", "/boot/grub/grub.cfg"), " root=UUID="+id+" ")
}

//go:embed testdata/fill-disks.bash
var fillDisks string

// agreesWithAGuest boots the customised image by BIOS.
func agreesWithAGuest(t *testing.T, s *site.Site) {
	machine := guest.Machine{Image: s.Path("out/site.qcow2"), Firmware: guest.BIOS}
	for name, format := range map[string]string{"old": "qcow2", "new": "raw"} {
		s.Run("qemu-img", "create", "-f", format, name, "1G")
		machine.Extra = append(machine.Extra, "-drive", "if=none,id="+name+",format="+format+",file="+s.Path(name), "-device", "virtio-blk-pci,drive="+name+",serial="+name)
	}
	parts := regexp.MustCompile(`(?m)^== .*\n`).Split(machine.Run(t, fillDisks), -1)
	old, new := checkListing(t, s, "old", parts[1], parts[2]), checkListing(t, s, "new", parts[3], parts[4])

	var want, got []string
	both := maps.Clone(old)
	maps.Copy(both, new)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if old[path] != new[path] {
			want = append(want, path)
		}
	}
	output, _ := s.Try("ingot", "diff", "--json", "old", "new")
	for _, change := range decode[struct{ Files []inventory.FileChange }](t, output).Files {
		got = append(got, change.Path)
	}
	equal(t, "the paths that differ", got, want)
	t.Logf("%d and %d files, which differ at %q", len(old), len(new), got)
}

// checkListing returns all that the guest said of each path.
func checkListing(t *testing.T, s *site.Site, image, found, sums string) map[string]string {
	want, got := map[string]string{}, map[string]string{}
	for line := range strings.Lines(found) {
		path, facts, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		want[path] = facts
	}
	sizes := map[string]int64{}
	letters := map[string]string{"symlink": "l", "fifo": "p"}
	for _, f := range decode[[]inventory.File](t, s.Run("ingot", "ls", "-R", "--json", image)) {
		sizes[f.Path] = f.Size
		size := fmt.Sprint(f.Size)
		if f.Target != "" {
			size = "0" + f.Target
		}
		got[f.Path] = fmt.Sprint(cmp.Or(letters[f.Type], f.Type[:1]), " ", strings.TrimLeft(f.Mode, "0"), " ", f.UID, " ", f.GID, " ", size)
	}
	equal(t, "the files of "+image, got, want)

	var paths, hashes []string
	for line := range strings.Lines(strings.TrimSpace(sums)) {
		hash, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  .")
		paths, hashes = append(paths, path), append(hashes, hash)
	}
	all, err := s.Command(append([]string{"ingot", "cat", image}, paths...)...).Output()
	fixture.Check(t, err)
	for i, path := range paths {
		equal(t, "the content of "+path, fmt.Sprintf("%x", sha256.Sum256(all[:sizes[path]])), hashes[i])
		all, want[path] = all[sizes[path]:], want[path]+hashes[i]
	}
	return want
}

func BenchmarkCatAgainstVirtCat(b *testing.B) {
	s := newDebianSite(b)
	// On a host whose KVM opens but runs no guest, virt-cat needs force_tcg here.
	s.Set("LIBGUESTFS_BACKEND_SETTINGS", os.Getenv("LIBGUESTFS_BACKEND_SETTINGS"))
	// virt-cat makes its appliance from the host's kernel, so it runs as the caller.
	measure := func(command ...string) (seconds, mebibytes float64, output string) {
		var times []float64
		for range 1 + 3 {
			cmd := s.Command(append([]string{"TMPDIR=" + s.Path("tmp"), "time", "-o", "peak", "-f", "%M"}, command...)...)
			cmd.SysProcAttr.Credential = nil
			started := time.Now()
			printed, err := cmd.CombinedOutput()
			if err != nil {
				b.Fatalf("%q: %v\n%s", command, err, printed)
			}
			times, output = append(times, time.Since(started).Seconds()), string(printed)
			mebibytes = max(mebibytes, decode[float64](b, s.Read("peak"))/1024)
		}
		// The first run warms the caches, the appliance among them.
		return slices.Min(times[1:]), mebibytes, output
	}
	ours, ourPeak, ourOutput := measure("ingot", "cat", "vendor.qcow2", "/etc/os-release")
	theirs, theirPeak, theirOutput := measure("virt-cat", "-a", "vendor.qcow2", "/etc/os-release")
	site.Contains(b, theirOutput, ourOutput, "ID=debian")
	b.ReportMetric(0, "ns/op")
	for unit, value := range map[string]float64{"ingot-s": ours, "virt-cat-s": theirs, "times-as-fast": theirs / ours, "ingot-MiB": ourPeak, "virt-cat-MiB": theirPeak} {
		b.ReportMetric(value, unit)
	}
}
