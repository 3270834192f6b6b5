package distros_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

const (
	fedora45 = "ID=fedora\nVERSION_ID=45"
	rocky9   = "ID=rocky\nID_LIKE=rhel\nVERSION_ID=9.6"
)

// dnfNeeding is a mock of dnf that fails unless a repository's address has that text.
func dnfNeeding(text string) string {
	return recorder + "grep -rqs '^baseurl=.*" + text + "' /etc/yum.repos.d /etc/dnf/repos.override.d || { echo No URLs in mirrorlist; exit 1; }\n"
}

func TestAnotherSourceServesOnlyTheBuild(t *testing.T) {
	const crb = "[crb]\nmirrorlist=https://mirrors.rockylinux.org/crb\n#baseurl=http://dl.rockylinux.org/$contentdir/$releasever/CRB/\nenabled="
	vendors := map[string]string{"DIB_DISTRIBUTION_MIRROR": ""}
	t.Run("vault", redHatCase{
		elements: "rocky-container", osRelease: rocky9, variables: vendors,
		base:  site.Files{"etc/yum.repos.d/rocky.repo": rockyRepo + crb + "0\n", "usr/bin/dnf": dnfNeeding(`/vault/rocky/$releasever/BaseOS/`)},
		hooks: site.Files{"install.d/60-enable-crb": site.Hook("sed -i s/enabled=0/enabled=1/ /etc/yum.repos.d/rocky.repo")},
		log:   []string{"this build uses https://dl.rockylinux.org/vault/rocky; set DIB_DISTRIBUTION_MIRROR"},
		want:  map[string][]string{"/etc/yum.repos.d/rocky.repo": {rockyRepo + crb + "1\n"}, "/calls": {" --repo=baseos "}},
	}.run)
	t.Run("archive", redHatCase{
		elements: "fedora-container", osRelease: fedora45, variables: vendors,
		base:  site.Files{"usr/share/dnf5/repos.d/fedora.repo": fedoraRepo, "usr/bin/dnf": dnfNeeding(`/pub/archive/fedora/linux/releases/$releasever/`)},
		log:   []string{"this build uses https://archives.fedoraproject.org/"},
		never: map[string][]string{"/etc/dnf/repos.override.d/50-during-the-build-fedora.repo": {""}},
	}.run)
}

// withKernel is a cloud image with the kernel 6.9, and mocks of the tools for kernels.
var withKernel = site.Files{
	"usr/lib/modules/6.9/vmlinuz": "old", "usr/lib/modules/6.9/modules.dep": "old",
	"boot/vmlinuz-6.9": "old", "boot/initramfs-6.9.img": "host-only", "boot/loader/entries/abc-6.9.conf": "linux /vmlinuz-6.9\n",
	"boot/grub2/grubenv": "# GRUB Environment Block\nsaved_entry=abc-6.9\nboot_success=1\n###",
	"usr/bin/depmod":     recorder,
	"usr/bin/dracut":     site.Hook(`echo "$* with $(ls /etc/modprobe.d)" >>"${*: -2:1}"`),
	// As EL 8's, it knows nothing of KERNEL_INSTALL_BYPASS. The vendor's plugins come last, and fail.
	"usr/bin/kernel-install": site.Hook(`for plugin in /etc/kernel/install.d/*.install; do
			"$plugin" "$1" "$2" "/boot/id/$2" "${@:3}" || { (($? == 77)); exit; }
		done
		echo 'cannot find a device for /' && false`),
}

const upgradeKernel = `mkdir -p /lib/modules/6.10 /etc/modprobe.d && cd /lib/modules/6.10
	echo new >vmlinuz && echo sum >.vmlinuz.hmac && echo map >System.map
	env -i kernel-install add 6.10 /lib/modules/6.10/vmlinuz
	touch /etc/modprobe.d/later.conf
	`

func TestEachKernelGetsOneGenericInitramfs(t *testing.T) {
	const generic = "--force --no-hostonly --reproducible "
	t.Run("upgraded", redHatCase{
		elements: "fedora", osRelease: fedora45, fromCloudImage: true, base: withKernel,
		hooks: site.Files{
			"install.d/10-upgrade": site.Hook(upgradeKernel),
			"finalise.d/02-remove": site.Hook("kernel-install remove 6.9 && rm -r /lib/modules/6.9"),
		},
		want: map[string][]string{
			"/boot/initramfs-6.10.img": {generic + "/boot/initramfs-6.10.img 6.10 with later.conf\n"},
			"/boot/vmlinuz-6.10":       {"new"}, "/boot/.vmlinuz-6.10.hmac": {"sum"}, "/boot/System.map-6.10": {"map"},
			"/boot/grub2/grubenv": {"Block\n###################\nboot_success=1\n"},
			"/boot/loader/entries/00000000000000000000000000000000-6.10.conf": {"linux /boot/vmlinuz-6.10\n", "options root=LABEL="},
		},
		never: map[string][]string{
			"/boot/initramfs-6.10.img": {"\n--force"}, "/boot/vmlinuz-6.9": {""}, "/boot/initramfs-6.9.img": {""},
			"/boot/loader/entries/abc-6.9.conf": {""}, "/etc/kernel/install.d/00-00-during-the-build.install": {""},
		},
	}.run)
	t.Run("kept, and regenerated", redHatCase{
		elements: "fedora dracut-regenerate", osRelease: fedora45, fromCloudImage: true, base: withKernel,
		variables: map[string]string{"DIB_DISABLE_KERNEL_CLEANUP": "1"},
		hooks:     site.Files{"install.d/10-upgrade": site.Hook(upgradeKernel)},
		want:      map[string][]string{"/boot/initramfs-6.9.img": {generic}, "/boot/initramfs-6.10.img": {generic + "--add crypt"}},
		never:     map[string][]string{"/boot/initramfs-6.9.img": {"host-only"}, "/boot/initramfs-6.10.img": {"\n--force"}},
	}.run)
	t.Run("made by a hook", redHatCase{
		elements: "fedora", osRelease: fedora45, fromCloudImage: true, base: withKernel,
		hooks: site.Files{"post-install.d/50-own": site.Hook("echo mine >/boot/initramfs-6.9.img")},
		want:  map[string][]string{"/boot/initramfs-6.9.img": {"mine"}, "/boot/grub2/grubenv": {"saved_entry=abc-6.9"}},
		never: map[string][]string{"/boot/initramfs-6.9.img": {generic}},
	}.run)
}

func TestInstallPackagesWithYum3AndACutDownCurl(t *testing.T) {
	redHatCase{
		elements: "container", osRelease: "ID=centos\nVERSION_ID=7", variables: map[string]string{"YUM": "yum"},
		base: site.Files{
			"usr/bin/yum": recorder + `[[ $* != *' mark '* ]]`,
			"usr/bin/rpm": site.Hook(`[[ $* != *curl ]] || echo name curl-minimal; [[ $* != *vim ]] || echo name vim-enhanced`),
		},
		hooks: site.Files{"install.d/60-yum": site.Hook("install-packages vim && YUM=dnf install-packages curl")},
		want:  map[string][]string{"/calls": {"yum -y install vim\n", "dnf -y install --allowerasing curl\n"}},
	}.run(t)
}

func TestRefusedSudoRulesAreNamed(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	args := redHatCase{elements: "rocky-container", osRelease: rocky9, base: site.Files{
		"etc/sudoers":    "Defaults requiretty\n",
		"usr/bin/visudo": site.Hook(`[[ $* == *--quiet* ]] || echo '/etc/sudoers.d/site: bad permissions'; false`),
	}}.prepare(t, s)
	site.Contains(t, mustFail(t, s, args...), "/etc/sudoers.d/site: bad permissions")
}

func rpmDistro(name string) string {
	return filepath.Join(site.Checkout(), "elements/library/rpm-distro", name)
}

func TestVendorsKeysAreTheirOwn(t *testing.T) {
	files, err := filepath.Glob(rpmDistro("rpm-keys/*.asc"))
	fixture.Check(t, err)
	if len(files) == 0 {
		t.Fatal("there are no keys")
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		fixture.Check(t, err)
		keys, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(content))
		if err != nil {
			t.Errorf("%s: %v", file, err)
			continue
		}
		vendor, release, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".asc"), "-")
		owner := strings.ToLower(keys[0].PrimaryIdentity().Name)
		site.Contains(t, owner, vendor)
		if vendor == "fedora" {
			site.Contains(t, owner, "("+release+")")
		}
	}
}

// The vendors' servers are out of reach, so this reads what the table would have a build ask for.
func TestWhereCloudImagesAreSought(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Run("mkdir", "table")
	fixture.Check(t, os.CopyFS(s.Path("table"), os.DirFS(rpmDistro("."))))
	for given, want := range map[string][]string{
		"DISTRO_NAME=fedora DIB_RELEASE=43": {
			"KEYRING=table/rpm-keys/fedora-43.asc\n", "DIB_CLOUD_IMAGES=https://download.fedoraproject.org/pub/fedora/linux/releases/43/",
			"SOURCES=https://dl.fedoraproject.org/pub/fedora/linux/releases/43/Cloud/x86_64/images " +
				"https://archives.fedoraproject.org/pub/archive/fedora/linux/releases/43/Cloud/x86_64/images\n",
		},
		"DISTRO_NAME=fedora DIB_RELEASE=45 DIB_CLOUD_IMAGES=/mine":   {"KEYRING=\n", "SOURCES=\n"},
		"DISTRO_NAME=fedora DIB_RELEASE=45 DIB_CLOUD_IMAGE_SUMS=":    {"KEYRING=\n"},
		"DISTRO_NAME=fedora DIB_RELEASE=45 DIB_CLOUD_IMAGE_KEYRING=": {"KEYRING=\n"},
		"DISTRO_NAME=centos DIB_RELEASE=10-stream":                   {"SUMS={file}.SHA256SUM CHECKSUM\n"},
	} {
		site.Contains(t, s.Run("bash", "-euc", given+` INGOT_ARCH=amd64
			source table/rpm-distributions.bash && rpm_distribution cloud
			for name in DIB_CLOUD_IMAGE{S,_SUMS,_KEYRING} INGOT_CLOUD_IMAGE_SOURCES; do echo "$name=${!name:-}"; done`), want...)
	}
}
