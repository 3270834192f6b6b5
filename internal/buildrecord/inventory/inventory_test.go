package inventory

import (
	"reflect"
	"slices"
	"strings"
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
	if want := []Package{{Name: "libc6", Arch: "amd64", Version: "2.36-9+b1", Source: "glibc@2.36-9"}}; !reflect.DeepEqual(packages, want) {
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
	f.Add([]byte("warning: a\npackage\tbash\tx86_64\t1:5-1\tbash-5.src.rpm\tGPL\t\nID=\"debian\"\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		ReadDistribution(func(string) ([]byte, error) { return text, nil })
		packages, _ := ParseDpkgStatus(text)
		packages = append(packages, ParseRPMQuery(text)...)
		if changes := ComparePackages(packages, packages); len(changes) > 0 {
			t.Errorf("a list differs from itself: %v", changes)
		}
	})
}

func FuzzExtras(f *testing.F) {
	f.Add([]byte("Name: a\nVersion: 1\nClassifier: License :: MIT\n"))
	f.Add([]byte("ref: refs/heads/a\n[remote \"origin\"]\nurl = https://me:hush@host/a\na git /a https://me:hush@host/a " + strings.Repeat("0", 40)))
	f.Add([]byte(`{"kind": "download", "name": "a"}`))
	paths := []string{"/v/lib/python3/site-packages/a.dist-info/METADATA", "/a/.git/HEAD", "/dib-manifest-git-a", "/" + DownloadsManifest}
	f.Fuzz(func(t *testing.T, content []byte) {
		read := func(string) ([]byte, error) { return content, nil }
		AddDpkgLicenses([]Package{{}}, read)
		for _, e := range FindExtras(slices.Values(paths), read) {
			if e.Name == "" || e.Kind == Git && strings.HasPrefix(e.URL, "https://me:hush@") {
				t.Errorf("%+v", e)
			}
		}
	})
}
