//go:build slow

package company_test

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guide"
	"github.com/ingot/ingot/internal/testkit/site"
)

const publishTools = `
	mkdir -m 700 gnupg; export GNUPGHOME=$PWD/gnupg; trap 'gpgconf --kill gpg-agent' EXIT
	gpg -q --batch --passphrase '' --quick-generate-key tools@example.test ed25519 sign never
	gpg --export >tools-key.gpg
	cd repo/tools; dpkg-deb --root-owner-group --build ../../package monitor.deb
	sum() { sha256sum <"$1" | cut -d' ' -f1; }
	{ cat ../../package/DEBIAN/control; printf 'Filename: ./monitor.deb\nSize: %s\nSHA256: %s\n' $(stat -c %s monitor.deb) $(sum monitor.deb); } >Packages
	printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -uR)" $(sum Packages) $(stat -c %s Packages) | gpg --clearsign >InRelease`

// relay serves the host's own mirror under a path.
func relay(t *testing.T, mux *http.ServeMux, path, mirror string) {
	target, err := url.Parse(mirror)
	fixture.Check(t, err)
	mux.Handle(path+"/", http.StripPrefix(path, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}))
}

// Real Debian comes through a mirror whose CA and name only the host knows.
func TestSiteImageGuide(t *testing.T) {
	s, hostCA, companyCA := site.New(t), newAuthority(t, "Mirror CA"), newAuthority(t, "Company CA")
	mux := http.NewServeMux()
	mirrors := strings.Fields(s.Run("bash", "-c", `echo "${DIB_DISTRIBUTION_MIRROR:-} ${DIB_DEBIAN_SECURITY_MIRROR:-}"; bash -c "$1"`, "bash",
		guide.Read(t, "elements/library/debian-minimal/find-debian-mirrors")))
	relay(t, mux, "/debian", mirrors[0])
	relay(t, mux, "/security", mirrors[1])
	server, tools := byName(hostCA.serve(t, mux)), byName(companyCA.serve(t, behindLogin(s.Path("repo"))))

	s.Write("package", site.Files{
		"usr/share/acme-monitor": "installed\n",
		"DEBIAN/control":         "Package: acme-monitor\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: example\n",
	})
	s.Write("repo/tools", site.Files{"acme.conf": "colour = blue\n"})
	s.Write("given", site.Files{
		"hosts": "127.0.0.1 localhost " + intranet + "\n", "store": hostCA.pem, "token": password + "\n", "company-ca.pem": companyCA.pem,
	})
	s.Run("bash", "-ec", "rm -r elements; cp given/token given/company-ca.pem .;"+publishTools)
	s.Env = append(s.Env, "DIB_DISTRIBUTION_MIRROR="+server+"/debian", "DIB_DEBIAN_SECURITY_MIRROR="+server+"/security",
		"TOOLS_URL="+tools+"/tools", "TOOLS_PASSWORD="+password, "no_proxy="+intranet)
	run := func(script string) string {
		return onHostWith(t, s, map[string]string{"/etc/hosts": "given/hosts", debianStore: "given/store"}, "bash", "-euc", script)
	}

	blocks := guide.Blocks(t, "site-image", "sh")
	log := run(strings.Join(blocks, ""))
	_, listings, _ := strings.Cut(log, "Build completed successfully")
	site.Contains(t, listings, "colour = blue", "site-company-ca-", "default.list")
	if strings.Contains(listings, "site-tools") {
		t.Errorf("the repository is in the image:\n%s", listings)
	}
	site.Contains(t, s.Run("ingot", "cat", "host.qcow2", "/usr/share/acme-monitor"), "installed")
	files := s.Run("ingot", "cat", "host.qcow2", debianStore) + s.Run("ingot", "cat", "host.qcow2", "/etc/hosts")
	site.Contains(t, files, companyCA.pem, "127.0.0.1\tlocalhost\n")
	expectNowhere(t, s, log+files, password, hostCA.fingerprint(), "# lent by the build host", "ingot-lent")

	// The cache asks both servers as the image does, and finds nothing new.
	run(`export SSL_CERT_FILE=$PWD/company-ca.pem ELEMENTS_PATH=$PWD/elements` + "\n" + blocks[len(blocks)-2])
	verdicts := s.Verdicts("host")
	verdicts.Cached("root.d/08-debootstrap", "pre-install.d/02-site-repositories", "install.d/01-package-installs")
	if verdicts.Of("finalise.d/90-acme-settings").Cached {
		t.Error("the hook that reads the secret file was cached")
	}
}
