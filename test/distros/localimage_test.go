package distros_test

import (
	"archive/tar"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// newLocalImageSite has the element local, which is fedora's first hook alone.
func newLocalImageSite(t *testing.T) *site.Site {
	s := site.New(t)
	hook, err := os.ReadFile(filepath.Join(site.Checkout(), "elements/library/fedora/root.d/10-fedora-cloud-image"))
	kit.Must(t, err)
	s.Element("local", site.Files{"element-provides": "operating-system\n", "root.d/10-unpack": string(hook)})
	s.Set("DIB_LOCAL_IMAGE", "base.qcow2")
	return s
}

func listTar(t *testing.T, path string) kit.Listing {
	file, err := os.Open(path)
	kit.Must(t, err)
	defer file.Close()
	listing := kit.Listing{}
	for reader := tar.NewReader(file); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return listing
		}
		kit.Must(t, err)
		if header.Typeflag == tar.TypeLink {
			header.Linkname = filepath.Join("/", header.Linkname)
		}
		kit.Must(t, listing.Add(header, reader))
	}
}

// anyFolderTime allows for the mount points that a build makes and removes.
func anyFolderTime(name string, f *kit.File) {
	if slices.Contains([]string{"/etc", "/dev", "/tmp", "/var"}, name) {
		f.Seconds = 0
	}
}

func TestLocalImageGivesBackItsTree(t *testing.T) {
	t.Parallel()
	source := kit.KnownTree(t, t.TempDir())
	for name, c := range map[string]struct {
		mkfs string
		blur kit.Blur
	}{
		"ext4":  {`mke2fs -q -t ext4 -d "$1" raw 24M`, kit.WholeSeconds},
		"btrfs": {`truncate -s 120M raw; mkfs.btrfs -q --rootdir "$1" raw`, kit.NoDeviceNumbers},
		"xfs":   {`truncate -s 320M raw; mkfs.xfs -q -p protofile raw`, kit.NoTimes},
	} {
		t.Run(name, func(t *testing.T) {
			s, want := newLocalImageSite(t), kit.Scan(t, source)
			if name == "xfs" {
				s.Write(".", site.Files{"protofile": kit.Protofile(source, want)})
			}
			kit.Shell(t, `cd "$2"; `+c.mkfs+`; qemu-img convert -O qcow2 raw base.qcow2`, source, s.Dir)
			s.Build("-n", "-t", "tar", "-o", "image", "local")

			got := listTar(t, s.Path("image.tar"))
			maps.DeleteFunc(got, func(name string, _ kit.File) bool { return slices.Contains(addedByEveryBuild, name) })
			for name := range got {
				if _, known := want[name]; !known {
					t.Errorf("the build added %s", name)
				}
			}
			kit.Compare(t, got, want, c.blur, kit.WholeSeconds, kit.AnyRoot, anyFolderTime)
		})
	}
}

var addedByEveryBuild = []string{"/etc/fstab", "/proc", "/sys"}

func TestLocalImageWithABackingFileIsRefused(t *testing.T) {
	t.Parallel()
	s := newLocalImageSite(t)
	s.Run("sh", "-ec", "truncate -s 1M lower; qemu-img create -f qcow2 -b lower -F raw base.qcow2")
	site.Contains(t, mustFail(t, s, "-n", "-t", "tar", "local"), "base.qcow2", "backing file")
}
