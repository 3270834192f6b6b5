package packagelock

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// formatOne is a file that users have; every later release must read it.
const formatOne = `{
  "format": 1,
  "architecture": "amd64",
  "base": "sha256:00",
  "package_manager": "dpkg",
  "packages": [
    {"name":"libc++1","arch":"amd64","version":"1:1.0~rc1+b2"},
    {"name":"libc++1","arch":"i386","version":"1:1.0~rc1+b2"},
    {"name":"words","arch":"all","version":"1.0"}
  ]
}
`

func TestFormatOneIsReadAndWritten(t *testing.T) {
	lock, err := Parse([]byte(formatOne))
	fixture.Check(t, err)
	if again := string(lock.Encode()); again != formatOne {
		t.Errorf("it is written as:\n%s", again)
	}
}

func TestAnotherBaseIsRefused(t *testing.T) {
	lock := Lock{Base: "sha256:00"}
	fixture.Check(t, lock.CheckBase("sha256:00"))
	fixture.Mentions(t, fmt.Sprint(lock.CheckBase("sha256:11")), "sha256:00", "sha256:11", "DIB_CONTAINER_IMAGE")
	fixture.Mentions(t, fmt.Sprint(lock.CheckBase("")), "without a digest")
	fixture.Mentions(t, fmt.Sprint((&Lock{}).CheckBase("sha256:11")), "without a digest")
}

// The host's apt plans an installation from an index that has newer versions too.
func TestAptTakesTheLockedVersions(t *testing.T) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		t.Skip("the host has no apt")
	}
	lock, err := Parse([]byte(formatOne))
	fixture.Check(t, err)
	var index string
	for _, p := range lock.Packages {
		for _, version := range []string{p.Version, p.Version + "+deb12u1", "2:9"} {
			index += fmt.Sprintf("Package: %s\nArchitecture: %s\nVersion: %s\nFilename: none\nSize: 1\n", p.Name, p.Arch, version)
			if p.Arch != "all" {
				index += "Multi-Arch: same\n"
			}
			index += "\n"
		}
	}
	dir := t.TempDir()
	fixture.Files{
		"apt.conf":             fmt.Sprintf(`Dir "%s"; Dir::State::status "%[1]s/status"; APT::Architecture "amd64"; APT::Architectures {"amd64"; "i386"};`, dir),
		"status":               "Package: words\nStatus: install ok installed\nArchitecture: all\nVersion: 2:9\n",
		"etc/apt/sources.list": "deb [trusted=yes] file:/repo ./\n",
		"etc/apt/preferences":  lock.AptPins(),
		"var/cache/apt/":       "",

		"var/lib/apt/lists/_repo_._Packages": index,
	}.Write(t, dir)
	apt := exec.Command("apt-get", "--simulate", "install", "libc++1", "libc++1:i386", "words")
	apt.Env = []string{"LC_ALL=C", "APT_CONFIG=" + filepath.Join(dir, "apt.conf")}
	output, _ := apt.CombinedOutput()
	fixture.Mentions(t, string(output), "Inst libc++1 (1:1.0~rc1+b2 ", "Inst libc++1:i386 (1:1.0~rc1+b2 ", "Inst words [2:9] (1.0 ")
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(formatOne))
	f.Add([]byte(`{"format": 1, "architecture": "a", "packages": [{"name": "a\nPin: *", "arch": "a", "version": "1"}]}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		lock, err := Parse(content)
		if err != nil {
			return
		}
		again, err := Parse(lock.Encode())
		fixture.Check(t, err)
		if again.Base != lock.Base || len(inventory.ComparePackages(lock.Packages, again.Packages)) > 0 || lock.AptPins() != again.AptPins() {
			t.Errorf("%+v came back as %+v", lock, again)
		}
	})
}
