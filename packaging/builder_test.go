//go:build slow

package packaging

import (
	"runtime"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func checkBuilderPackages(t *testing.T, s *site.Site) {
	want(t, `cd "$DIST"; ls`, "ingot_1.2.0~rc1_amd64.deb", "ingot_1.2.0~rc1_arm64.deb", "ingot-1.2.0~rc1-1.x86_64.rpm",
		"ingot-1.2.0~rc1-1.aarch64.rpm", "ingot-1.2.0~rc1-linux-amd64.tar.gz", "ingot-1.2.0~rc1-linux-arm64.tar.gz",
		"ingot-1.2.0rc1-py3-none-manylinux2014_x86_64.", "ingot-1.2.0rc1-py3-none-manylinux2014_aarch64.")
	s.Set("HOST_ARCH", runtime.GOARCH)
	s.Run("bash", "-euc", `mkdir deb rpm tar
		dpkg-deb -x my\ dist/ingot_*_$HOST_ARCH.deb deb
		rpm2cpio my\ dist/ingot-1*.$(uname -m).rpm | cpio -id -D rpm
		tar -C tar --strip-components 1 -xf my\ dist/ingot-*-$HOST_ARCH.tar.gz
		diff -r deb/usr rpm/usr && diff -r deb/usr tar`)
	for _, program := range []string{"bin/ingot", "bin/disk-image-create", "bin/dib-lint", "libexec/ingot/ingot-agent-" + runtime.GOARCH} {
		site.Contains(t, s.Run("deb/usr/"+program, "--version"), "1.2.0-rc1")
	}
	site.Contains(t, s.Run("man", "-l", "deb/usr/share/man/man1/disk-image-create.1"), "--image-size")
	site.Contains(t, s.Run("bash", "-euc", `cd deb/usr/share/bash-completion/completions; . ./ingot; . ./disk-image-create
		try() { COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)); $1 "$2" "${!#}"; echo "[${COMPREPLY[*]}]"; }
		try _ingot ingot upl; try _ingot ingot boot --fir; try _disk_image_create disk-image-create debian-mi`),
		"[upload]", "[--firmware]", "[debian-minimal]")
	buildAndBoot(t, s, "deb/usr/bin")
}

func buildAndBoot(t *testing.T, s *site.Site, binDir string) {
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("PATH", s.Path(binDir)+":/usr/bin:/bin")
	s.Build("-u", "debian-minimal", "vm", "os-collect-config")
	site.Contains(t, s.Run("ingot", "boot", "image.qcow2", "--accel", "tcg", "--run", "os-collect-config --version"), "(Ingot)")
}

// Where there is a C compiler, go install links against the C library.
func TestGoInstall(t *testing.T) {
	s := site.New(t)
	t.Setenv("GOBIN", s.Path("bin"))
	want(t, `cd ..; env -u CGO_ENABLED go install ./cmd/...; echo "[$(ls "$GOBIN" | LC_ALL=C sort | xargs)]"`,
		"[dib-lint disk-image-create diskimage-builder element-info ingot ingot-agent ramdisk-image-create]")
	s.Set("PATH", s.Path("bin")+":/usr/bin:/bin")
	site.Contains(t, s.Run("element-info", "tiny"), "install-bin")
	if !s.BuildTar("ingot-agent").Has("/usr/bin/ingot-agent") {
		t.Error("the image has no agent")
	}
}

func TestInstallFromAClone(t *testing.T) {
	s := site.New(t)
	t.Setenv("SITE", s.Dir)
	t.Setenv("CHECKOUT", site.Checkout())
	want(t, `git clone --quiet "file://$CHECKOUT" "$SITE/clone"; make -C "$SITE/clone" install PREFIX="$SITE/my prefix"; rm -rf "$SITE/clone"`)
	buildAndBoot(t, s, "my prefix/bin")
}
