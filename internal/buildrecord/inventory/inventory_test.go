package inventory

import (
	"archive/tar"
	"bytes"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

const status = `Package: libc6
Status: install ok installed
Architecture: amd64
Source: glibc (2.36-9)
Version: 2.36-9+b1
Description: a library
 Version: not a field

Package: removed
Status: deinstall ok config-files
Version: 1
`

func TestDpkgStatusListsWhatIsInstalled(t *testing.T) {
	packages, err := ParseDpkgStatus([]byte(status))
	fixture.Check(t, err)
	if want := []Package{{"libc6", "amd64", "2.36-9+b1", "glibc@2.36-9"}}; !slices.Equal(packages, want) {
		t.Errorf("got %v, want %v", packages, want)
	}
}

func TestSeveralVersionsOfAPackageAreOneChange(t *testing.T) {
	kernel := func(version string) Package { return Package{Name: "kernel", Arch: "x86_64", Version: version} }
	changes := ComparePackages([]Package{kernel("1")}, []Package{kernel("2"), kernel("1")})
	if want := []PackageChange{{Changed, "kernel", "x86_64", "1", "1, 2"}}; !slices.Equal(changes, want) {
		t.Errorf("got %v, want %v", changes, want)
	}
}

func FuzzPackageLists(f *testing.F) {
	f.Add([]byte(status))
	f.Add([]byte("warning: a\npackage\tbash\tx86_64\t1:5-1\tbash-5.src.rpm\nID=\"debian\"\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		ParseOSRelease(text)
		packages, _ := ParseDpkgStatus(text)
		packages = append(packages, ParseRPMQuery(text)...)
		if changes := ComparePackages(packages, packages); len(changes) > 0 {
			t.Errorf("a list differs from itself: %v", changes)
		}
	})
}

func FuzzReadTar(f *testing.F) {
	var seed bytes.Buffer
	archive := tar.NewWriter(&seed)
	fixture.Check(f, archive.WriteHeader(&tar.Header{Name: DpkgStatus, Size: int64(len(status)), PAXRecords: map[string]string{"SCHILY.xattr.user.a": "b"}}))
	_, err := archive.Write([]byte(status))
	fixture.Check(f, err)
	fixture.Check(f, archive.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeLink, Linkname: DpkgStatus}))
	fixture.Check(f, archive.Close())
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if contents, err := ReadTar(bytes.NewReader(data)); err == nil && len(CompareFiles(contents.Files, contents.Files, true)) > 0 {
			t.Error("an image differs from itself")
		}
	})
}
