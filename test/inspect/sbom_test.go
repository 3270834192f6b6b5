package inspect_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/ingot/ingot/internal/testkit/site"
)

// outline gives a line for each component, with its licences and properties.
func outline(t *testing.T, sbom string) (lines []string) {
	for _, c := range *decode[cdx.BOM](t, sbom).Components {
		line := c.Name + " " + c.PackageURL
		if c.Licenses != nil {
			for _, choice := range *c.Licenses {
				line += " [" + choice.License.Name + "]"
			}
		}
		if c.Properties != nil {
			for _, p := range *c.Properties {
				line += " " + strings.TrimPrefix(p.Name, "aquasecurity:trivy:") + "=" + p.Value
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func metadata(name, more string) string {
	return "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n" + more + "\nName: in the description\n"
}

func TestSBOMOfDebsAndExtras(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	commit := strings.TrimSpace(shell(s, `git init -q -b main repo; cd repo; echo text >note; git add note
		git -c user.name=n -c user.email=n@example.org commit -qm first; git rev-parse HEAD`))
	s.Element("system", site.Files{
		"element-deps":             "install-static\nsource-repositories\n",
		"source-repository-mine":   fmt.Sprintf("app git /opt/app file://%s main\nnote file /opt/note file://%[1]s/note\n", s.Path("repo")),
		"post-install.d/50-cloned": site.Hook("mv /srv/cloned/git /srv/cloned/.git"),
		"static/etc/os-release":    "ID=debian\nVERSION_ID=12\n",
		"static/var/lib/dpkg/status": "Package: linux-image-6\nStatus: install ok installed\nArchitecture: amd64\nVersion: 6.1.1-1\n" +
			"Source: linux-signed-amd64 (6.1.1+1)\nBuilt-Using: linux (= 6.1.1-1)\n\n" +
			"Package: ssh\nStatus: install ok installed\nArchitecture: all\nVersion: 1:9.2-p1-2+b1\nSource: openssh (1:9.2-p1-2)\n",
		"static/usr/share/doc/ssh/copyright":                                         "Format: 1.0\n\nFiles: *\nLicense: BSD-3-clause\n\nLicense: BSD-3-clause\n text\n",
		"static/opt/venv/lib/python3.11/site-packages/Oslo_X-1.0.dist-info/METADATA": metadata("Oslo.X", "License: UNKNOWN\nClassifier: License :: OSI Approved :: MIT License\n"),
		"static/usr/lib/python3/dist-packages/debians-1.0.dist-info/METADATA":        metadata("debians", ""),
		"static/usr/local/lib/python3.11/dist-packages/old-1.0.egg-info":             metadata("old", "License: Apache-2.0\n"),
		"static/srv/cloned/git/HEAD":                                                 "ref: refs/heads/main\n",
		"static/srv/cloned/git/packed-refs":                                          "# pack-refs\n" + commit + " refs/heads/main\n",
		"static/srv/cloned/git/config":                                               "[remote \"origin\"]\n\turl = https://me:hush@example.org/cloned\n",
	})
	s.Build("-n", "-t", "tar", "tiny", "system")
	got := outline(t, s.Run("ingot", "sbom", "image.tar"))
	equal(t, "the build's own SBOM", outline(t, s.Read("image.d/sbom.cdx.json")), got)
	repo := "file:" + strings.ReplaceAll("//"+s.Path("repo"), "/", "%2F")
	equal(t, "the SBOM", strings.Join(got, "\n"), `debian  syft:distro:id=debian syft:distro:versionID=12
linux-image-6 pkg:deb/debian/linux-image-6@6.1.1-1?arch=amd64&distro=debian-12&upstream=linux-signed-amd64%406.1.1%2B1 SrcName=linux-signed-amd64 SrcVersion=6.1.1+1
linux pkg:deb/debian/linux@6.1.1-1?arch=source&distro=debian-12 SrcName=linux SrcVersion=6.1.1 SrcRelease=1
ssh pkg:deb/debian/ssh@1:9.2-p1-2%2Bb1?arch=all&distro=debian-12&upstream=openssh%401:9.2-p1-2 [BSD-3-clause] SrcName=openssh SrcEpoch=1 SrcVersion=9.2-p1 SrcRelease=2
note pkg:generic/note?checksum=sha256:`+s.Run("sha256sum", "repo/note")[:64]+`&download_url=`+repo+`%2Fnote
app pkg:generic/app@`+commit+`?vcs_url=git%2B`+repo+`%40`+commit+`
cloned pkg:generic/cloned@`+commit+`?vcs_url=git%2Bhttps:%2F%2Fexample.org%2Fcloned%40`+commit+`
Oslo.X pkg:pypi/oslo-x@1.0 [MIT License] FilePath=/opt/venv/lib/python3.11/site-packages/Oslo_X-1.0.dist-info
old pkg:pypi/old@1.0 [Apache-2.0] FilePath=/usr/local/lib/python3.11/dist-packages/old-1.0.egg-info`)
}

// makeRPMImage has the real rpm install a package into alma.tar.
const makeRPMImage = `printf '%s\n' 'Name: tool' 'Epoch: 4' 'Version: 1.0' 'Release: 3.el9' 'BuildArch: noarch' 'Summary: x' 'License: MIT AND Zlib' \
		%description '%package libs' 'Summary: x' '%description libs' %install 'mkdir -p %buildroot/opt; echo 123 >%buildroot/opt/tool' '%files libs' /opt/tool >spec
	rpmbuild --quiet -bb spec; mkdir -p alma/{etc,opt}; echo 123 >alma/opt/tool; printf 'ID=almalinux\nVERSION_ID=9.4\n' >alma/etc/os-release
	rpm --dbpath "$PWD"/alma/var/lib/rpm --install --justdb --nodeps ~/rpmbuild/RPMS/*/*; tar -C alma -cf alma.tar .`

func TestRPMsAreReadWithoutRPM(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	shell(s, makeRPMImage)
	equal(t, "the SBOM", outline(t, s.Run("ingot", "sbom", "alma.tar")), []string{
		"alma  syft:distro:id=almalinux syft:distro:versionID=9.4",
		"tool-libs pkg:rpm/alma/tool-libs@1.0-3.el9?arch=noarch&distro=almalinux-9.4&epoch=4&upstream=tool-1.0-3.el9.src.rpm " +
			"[MIT AND Zlib] SrcName=tool SrcEpoch=4 SrcVersion=1.0 SrcRelease=3.el9",
	})
	if usage := strings.Fields(s.Run("ingot", "du", "--by", "package", "alma.tar", "/opt")); !slices.Equal(usage[3:7], []string{"4", "B", "1", "tool-libs"}) {
		t.Errorf("du printed %q", usage)
	}

	shell(s, `truncate -s 6000 alma/var/lib/rpm/rpmdb.sqlite; tar -C alma -cf damaged.tar .`)
	fails(t, s, 1, "damaged.tar: list its packages: /var/lib/rpm/rpmdb.sqlite", "sbom", "damaged.tar")
}
