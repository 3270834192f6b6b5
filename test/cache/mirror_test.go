//go:build slow

package cache_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestAnUpdateOnTheMirrorIsInstalled(t *testing.T) {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	mirror := httptest.NewServer(http.FileServer(http.Dir(s.Path("mirror"))))
	defer mirror.Close()
	publish := func(version, others string) {
		s.Write("package", site.Files{
			"result":         version,
			"DEBIAN/control": "Package: example\nVersion: " + version + "\nArchitecture: all\nMaintainer: none\nDescription: example\n",
		})
		s.Run("bash", "-ec", `mkdir -p mirror; cd mirror; SOURCE_DATE_EPOCH=1 dpkg-deb --root-owner-group --build ../package example.deb
			sum() { sha256sum <"$1" | cut -d' ' -f1; }
			{ cat ../package/DEBIAN/control; printf 'Filename: ./example.deb\nSize: %s\nSHA256: %s\n' $(stat -c %s example.deb) $(sum example.deb); } >Packages
			printf "$0" >>Packages
			printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -uR)" $(sum Packages) $(stat -c %s Packages) >Release`, others)
	}
	s.Element("mine", site.Files{"post-install.d/50-mine": site.Hook(`
		echo 'deb [trusted=yes] ` + mirror.URL + ` ./' >/etc/apt/sources.list.d/example.list
		apt-get update
		install-packages example`)})
	build := func() string { return s.Build("-t", "tar", "-o", "image", "debian-minimal", "mine") }

	publish("1", "")
	build()
	build()
	s.Verdicts("image").Cached("root.d/08-debootstrap")
	s.Verdicts("image").NoneRanInImage()
	want(t, s, "1")
	publish("1", "\nPackage: unrelated\nVersion: 1\nArchitecture: all\n")
	build()
	s.Verdicts("image").NoneRanInImage()

	publish("2", "")
	report, _ := s.Try("ingot", "outdated", "image")
	site.Contains(t, report, "example (all)")
	build()
	s.Verdicts("image").Ran("post-install.d/50-mine", buildrecord.PackageChanged, "example")
	want(t, s, "2")
}
