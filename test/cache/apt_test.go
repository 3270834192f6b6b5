package cache_test

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

const (
	addSource  = "pre-install.d/10-source"
	freshLists = "finalise.d/99-with-todays-lists"
)

// publish adds a package to the repository in a folder. It holds its version in /NAME.
func publish(s *site.Site, folder, name, version string, fields ...string) {
	s.Run("rm", "-rf", "package")
	s.Write("package", site.Files{
		name:             version,
		"DEBIAN/control": strings.Join(append(fields, "Package: "+name, "Version: "+version, "Architecture: all", "Maintainer: none", "Description: test", ""), "\n"),
	})
	s.Run("bash", "-ec", `mkdir -p "$1/dists/one/main/binary-all"; dpkg-deb --root-owner-group -Zgzip --build package "$1/$2.deb"; cd "$1"
		sum() { sha256sum <"$1" | cut -d' ' -f1; }
		list=main/binary-all/Packages
		for deb in *.deb; do
			dpkg-deb --field "$deb"; printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$deb" $(stat -c %s "$deb") $(sum "$deb")
		done >dists/one/$list
		cd dists/one; gzip -fk $list
		printf 'Date: %s\nSuite: one\nArchitectures: all\nComponents: main\nSHA256:\n' "$(date -uR)" >Release
		for file in $list $list.gz; do echo " $(sum $file) $(stat -c %s $file) $file"; done >>Release`, "-", folder, name)
}

// aptSite returns a site whose image has real apt, and $REPOSITORY as its source after the commands in source.
func aptSite(t *testing.T, source, hook string) *site.Site {
	s := hookSite(t, hook)
	last, err := os.ReadFile(filepath.Join(site.Checkout(), "elements/library/ubuntu", freshLists))
	fixture.Check(t, err)
	s.Element("mine", site.Files{
		"element-deps": "tiny-apt", freshLists: string(last),
		addSource: site.Hook(source + `
			echo "deb [trusted=yes arch=all] $REPOSITORY one main" >/etc/apt/sources.list
			apt-get update -o APT::Update::Error-Mode=any`),
	})
	return s
}

func inImage(s *site.Site, pattern string) string {
	return s.Run("tar", "-xOf", "image.tar", "--wildcards", "."+pattern)
}

func TestOnlyPackagesThatTheImageUsesRerunApt(t *testing.T) {
	s := aptSite(t, "", "apt-get install -y wanted; cp /needed /result")
	server := serve(t, s, httptest.NewServer)
	s.Set("REPOSITORY", server.URL)
	publish(s, "www", "needed", "1")
	publish(s, "www", "wanted", "1", "Depends: needed", "Recommends: liked")
	publish(s, "www", "unused", "1")
	build(s)

	publish(s, "www", "unused", "2")
	v := verdicts(s)
	v.Cached(addSource, mine)
	v.Ran(freshLists, buildrecord.IndexChanged, server.URL+"/dists/one/")
	site.Contains(t, inImage(s, "/var/lib/apt/lists/*Packages"), "Package: unused\nVersion: 2")

	// A step that runs after replayed ones sees today's lists, and stays cached in its turn.
	s.Element("mine", site.Files{"post-install.d/10-later": site.Hook("apt-get install -y unused")})
	verdicts(s).Cached(addSource, mine)
	site.Contains(t, inImage(s, "/unused"), "2")
	publish(s, "www", "another", "1")
	verdicts(s).Cached(addSource, mine, "post-install.d/10-later")

	site.Contains(t, s.Run("ingot", "outdated", "image"), "up to date")
	publish(s, "www", "needed", "2")
	if report, status := s.Try("ingot", "outdated", "--json", "image"); status != 1 || !strings.Contains(report, `"available": "2"`) {
		t.Errorf("ingot outdated has the status %d:\n%s", status, report)
	}
	verdicts(s).Ran(mine, buildrecord.PackageChanged, "needed")
	want(t, s, "2")

	publish(s, "www", "newcomer", "1", "Provides: liked")
	verdicts(s).Ran(mine, buildrecord.PackageChanged, "newcomer")
	site.Contains(t, inImage(s, "/newcomer"), "1")

	server.Close()
	verdicts(s, "--offline").NoneRanInImage()
	if report, status := s.Try("ingot", "outdated", "image.tar"); status != 2 || strings.Contains(report, "up to date") {
		t.Errorf("without its server, ingot outdated has the status %d:\n%s", status, report)
	}
}

func TestAPatternMakesEveryPackageCount(t *testing.T) {
	s := aptSite(t, "", "apt-get install -y 'plugin-*'; echo /plugin-* >/result")
	s.Set("REPOSITORY", serve(t, s, httptest.NewServer).URL)
	publish(s, "www", "plugin-a", "1")
	build(s)
	publish(s, "www", "plugin-b", "1")
	build(s)
	want(t, s, "/plugin-a /plugin-b")
}

func TestAptTrustsAStoreThatTheSameHookHasMade(t *testing.T) {
	s := aptSite(t, "mkdir -p /etc/ssl/certs; cp /tmp/in_target.d/ca.crt /etc/ssl/certs/ca-certificates.crt", "apt-get install -y wanted; cp /wanted /result")
	server := serve(t, s, httptest.NewTLSServer)
	s.Element("mine", site.Files{
		"ca.crt":                    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"pre-install.d/09-no-store": site.Hook("rm -rf /etc/ssl"),
	})
	s.Set("REPOSITORY", server.URL)
	publish(s, "www", "wanted", "1")
	build(s)
	want(t, s, "1")
}

func TestARepositoryIsAskedWithTheImagesAuthorityAndLogin(t *testing.T) {
	s := aptSite(t, `cat /tmp/in_target.d/ca.crt >>/etc/ssl/certs/ca-certificates.crt
		echo "machine 127.0.0.1 login site password $SITE_PASSWORD" >/dev/login; ln -s /dev/login /etc/apt/auth.conf.d/site.conf
		trap 'apt-get install -y wanted; rm /dev/login' EXIT`, "cp /wanted /result")
	server := serve(t, s, httptest.NewTLSServer)
	s.Element("mine", site.Files{"ca.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	s.Env = append(s.Env, "REPOSITORY="+server.URL+"/private", "SITE_PASSWORD="+password)
	publish(s, "www/private", "wanted", "1")
	build(s)
	verdicts(s).NoneRanInImage()
	hasNoPassword(t, s)

	publish(s, "www/private", "wanted", "2")
	verdicts(s).Ran(addSource, buildrecord.PackageChanged, "wanted")
	want(t, s, "2")
}
