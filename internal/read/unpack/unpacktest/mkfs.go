package unpacktest

import (
	"archive/tar"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// NoTimes is the Blur for mkfs.xfs, whose protofile has none.
func NoTimes(_ string, f *File) { f.Seconds, f.Nanos = 0, 0 }

// NoDeviceNumbers is the Blur for mkfs.btrfs, whose --rootdir stores none in version 6.2.
func NoDeviceNumbers(_ string, f *File) { f.Major, f.Minor = 0, 0 }

// Protofile describes a tree to mkfs.xfs. It takes out of want what such a
// file cannot say; the slow tests cover that through the kernel.
func Protofile(source string, want Listing) string {
	return "/dev/null\n0 0\nd--755 0 0\n" + protoEntries(source, want, "/") + "\n"
}

func protoEntries(source string, want Listing, dir string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(want)) {
		f := want[name]
		if name == "/" || path.Dir(name) != dir {
			continue
		}
		if f.Type == tar.TypeLink || strings.Contains(name, " ") {
			delete(want, name)
			continue
		}
		f.Mode, f.Xattrs = f.Mode&0o777, ""
		want[name] = f
		kind, detail := "-", source+name
		switch f.Type {
		case tar.TypeDir:
			kind, detail = "d", "\n"+protoEntries(source, want, name)
		case tar.TypeSymlink:
			kind, detail = "l", f.Link
		case tar.TypeFifo:
			kind, detail = "p", ""
		case tar.TypeChar, tar.TypeBlock:
			kind, detail = map[byte]string{tar.TypeChar: "c", tar.TypeBlock: "b"}[f.Type], fmt.Sprint(f.Major, f.Minor)
		}
		fmt.Fprintf(&text, "%s %s--%03o %d %d %s\n", path.Base(name), kind, f.Mode, f.UID, f.GID, detail)
	}
	return text.String() + "$"
}
