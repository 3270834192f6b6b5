package distros_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// reportsSources ends a build before any base is fetched.
var reportsSources = site.Files{"root.d/00-report": site.Hook(`
	echo "mirror $DIB_DISTRIBUTION_MIRROR"
	echo "${DIB_APT_SOURCES_CONF:-}"
	echo "keys [$(test -s "${DIB_CLOUD_IMAGE_KEYRING:-}" && echo found)] then [${INGOT_CLOUD_IMAGE_SOURCES:-}]"
	exit 1`)}

// newArchiveSite sends all requests to a mock proxy, on which only the vendors' archives have anything.
func newArchiveSite(t *testing.T) *site.Site {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isArchive := strings.HasPrefix(r.Host, "old-releases.") || strings.HasPrefix(r.Host, "archive.") && strings.HasPrefix(r.URL.Path, "/debian")
		if !isArchive || strings.Contains(r.URL.Path, "misspelt") {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	s := site.New(t)
	for name, value := range map[string]string{
		"http_proxy": proxy.URL, "https_proxy": proxy.URL, "no_proxy": "", "DIB_DISTRIBUTION_MIRROR": "", "DIB_DEBIAN_SECURITY_MIRROR": "",
	} {
		s.Set(name, value)
	}
	s.Element("report", reportsSources)
	return s
}

func TestAReleaseThatHasMovedComesFromTheArchive(t *testing.T) {
	t.Parallel()
	s := newArchiveSite(t)
	s.Set("DIB_RELEASE", "bullseye")
	site.Contains(t, mustFail(t, s, "-t", "tar", "debian-minimal", "report"),
		"bullseye has moved to http://archive.", "mirror http://archive.", "security:deb http://archive.")
	s.Set("DIB_RELEASE", "plucky")
	for _, online := range []string{"--checksum", "--offline"} {
		site.Contains(t, mustFail(t, s, online, "-t", "tar", "ubuntu", "report"), "plucky has moved to", "mirror http://old-releases.ubuntu.com/ubuntu")
	}
	s.Set("DIB_RELEASE", "misspelt")
	site.Contains(t, mustFail(t, s, "-t", "tar", "ubuntu", "report"), "mirror http://archive.ubuntu.com/ubuntu")
}

func TestUbuntusOwnImagesAreCheckedAgainstItsKeys(t *testing.T) {
	t.Parallel()
	s := newArchiveSite(t)
	s.Set("DIB_RELEASE", "noble")
	site.Contains(t, mustFail(t, s, "-t", "tar", "ubuntu", "report"), "keys [found] then [https://cloud-images.ubuntu.com/releases/noble/release#")
	s.Set("DIB_CLOUD_IMAGES", "http://images.example/noble")
	site.Contains(t, mustFail(t, s, "-t", "tar", "ubuntu", "report"), "keys [] then []")
}

func TestADebianContainerWithoutAptBuildsIfNoPackageIsAskedFor(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("reporter", reporter)
	s.Set("DIB_CONTAINER_IMAGE", containerOf(t, s, tinyRoot(t, s, site.Files{"etc/os-release": "ID=debian\nVERSION_CODENAME=trixie\n"})))
	s.Build("-t", "tar", "container", "reporter")
	site.Contains(t, s.ReadTar("image.tar")["/report"].Content, "debian trixie")
	site.Contains(t, mustFail(t, s, "-t", "tar", "-p", "hello", "container"), "has no apt to install or remove hello")
}

func TestALocalImageIsNotIgnoredInSilence(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Set("DIB_LOCAL_IMAGE", "base.qcow2")
	site.Contains(t, s.Run("ingot", "plan", "debian"), "DIB_LOCAL_IMAGE is ignored")
}
