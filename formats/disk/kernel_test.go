//go:build slow

package disk_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

// mounted calls use while the host's kernel has the image mounted. Run the test
// under unshare -m, or a mount namespace made meanwhile keeps the mount alive.
func (im *image) mounted(use func(dir string)) {
	if os.Geteuid() != 0 {
		im.t.Skip("mounting a loop device needs root")
	}
	dir := im.t.TempDir()
	run(im.t, "mount", "-o", "loop,nodev,nosuid", im.Path, dir)
	defer run(im.t, "umount", dir)
	use(dir)
}

// scanned looks every name up, which in a large folder goes through its index.
func scanned(t *testing.T, dir string) listing {
	found, err := tree.Scan(dir)
	must(t, err)
	for i := range found.Entries {
		// xfs shows root its own form of an ACL as well.
		e := &found.Entries[i]
		e.Xattrs = slices.DeleteFunc(e.Xattrs, func(x tree.Xattr) bool { return strings.HasPrefix(x.Name, "trusted.SGI_ACL") })
	}
	all := list(t, found)
	delete(all, "/lost+found")
	return all
}

// churn writes into the room between files, into their attributes and into
// every kind of folder.
func churn(t *testing.T, dir string, content *tree.Tree, round int) {
	for i, e := range content.Entries {
		switch name := filepath.Join(dir, e.Path); {
		case e.Type == tree.Directory:
			for j := range 1 + i%3*15 {
				must(t, os.WriteFile(fmt.Sprintf("%s/new %d %0100d", name, round, j), []byte(noise(1, i%7*3000)), 0o600))
			}
		case i%4 == round:
			must(t, os.Remove(name))
		case i%4 == 3 && e.Type == tree.Regular:
			file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
			must(t, err)
			_, err = file.WriteString(noise(2, 9000))
			must(t, err)
			must(t, file.Close())
		}
	}
}

func TestTheKernelReadsWritesAndGrows(t *testing.T) {
	for seed, options := range []layout.Options{
		{}, {MkfsOptions: "-O ^metadata_csum,^64bit"}, {MkfsOptions: "-O ^flex_bg -I 1024 -g 8192"}, {RootType: "xfs"}, {RootType: "btrfs"},
	} {
		t.Run(options.RootType+options.MkfsOptions, func(t *testing.T) {
			files := append(randomFiles(rand.New(rand.NewPCG(uint64(seed), 5)), 2000),
				special("/acl", tree.Directory).attr("system.posix_acl_default", acl), regular("/ping", "x").attr("security.capability", capability))
			for i := range 9000 {
				files = append(files, special(fmt.Sprintf("/crowd/é%0240d", i), tree.FIFO))
			}
			content := plant(t, files...)
			options.JournalMiB = 4
			r := plan(t, layout.Fallback, options, layout.Sizing{ExtraBytes: 150 * mib}, content)
			r.Path = filepath.Join(t.TempDir(), "disk.raw") // resize2fs reads a ? as the start of options
			im := write(t, r)
			var changed listing
			im.mounted(func(dir string) {
				scanned(t, dir).want(t, list(t, content))
				churn(t, dir, content, 0)
				changed = scanned(t, dir)
			})
			inspect(t, im.Request)

			im.Size *= 100
			must(t, os.Truncate(im.Path, im.Size))
			if options.RootType == "" {
				// Growing it mounted takes CAP_SYS_RESOURCE; test/layouts does that in a guest.
				run(t, "resize2fs", "-f", im.Path)
			}
			im.mounted(func(dir string) {
				switch options.RootType {
				case "xfs":
					run(t, "xfs_growfs", dir)
				case "btrfs":
					run(t, "btrfs", "filesystem", "resize", "max", dir)
				}
				scanned(t, dir).want(t, changed)
				run(t, "fallocate", "-l", fmt.Sprint(im.Size/2), dir+"/half")
				churn(t, dir, content, 1)
			})
			inspect(t, im.Request)
		})
	}
}
