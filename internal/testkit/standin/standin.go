// Package standin makes stand-ins for distributions whose mirrors tests cannot
// reach, and serves them on loopback. A stand-in has the distribution's file
// names, disk layout and package manager, over Debian's programs. It shows
// that an element's logic works, and nothing about the real packages.
//
// Making one takes minutes, so it is kept in the account's shared test cache.
// scripts/packages/slow-distros.txt lists what the host needs.
package standin

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// FedoraRelease is the release that the imitation claims to be: the element's default.
const FedoraRelease = "45"

// generation names the cache's folder. Raise it when the scripts would make
// something else than before.
const generation = "1"

//go:embed scripts
var scripts embed.FS

// DebianRoot returns a tar file of a real, minimal Debian bookworm.
func DebianRoot(t testing.TB, s *site.Site) string {
	t.Helper()
	runScript(t, s, "debian")
	return filepath.Join(cacheDir(s), "debian.tar")
}

func cacheDir(s *site.Site) string {
	return filepath.Join(s.SharedCache(), "stand-ins-"+generation)
}

// runScript runs one script at a time in the cache, as root of a user namespace.
func runScript(t testing.TB, s *site.Site, name string, args ...string) {
	t.Helper()
	runScriptIn(t, s, cacheDir(s), name, args...)
}

func runScriptIn(t testing.TB, s *site.Site, dir, name string, args ...string) {
	t.Helper()
	s.ShareCache()
	files := site.Files{}
	names, err := fs.Glob(scripts, "scripts/*")
	fixture.Check(t, err)
	for _, name := range names {
		content, err := scripts.ReadFile(name)
		fixture.Check(t, err)
		files[name] = string(content)
	}
	s.Write("stand-in", files)
	s.Run("mkdir", "-p", dir)
	s.Run(append([]string{
		"--chdir", dir, "DEBIAN_MIRROR=" + DebianMirror(t), "flock", ".",
		"unshare", "--map-auto", "--map-root-user", "--mount", "--pid", "--kill-child", "--mount-proc",
		s.Path("stand-in/scripts/" + name),
	}, args...)...)
}

// DebianMirror returns the mirror that builds on this host use.
func DebianMirror(t testing.TB) string {
	t.Helper()
	if mirror := os.Getenv("DIB_DISTRIBUTION_MIRROR"); mirror != "" {
		return mirror
	}
	found, err := exec.Command(filepath.Join(site.Checkout(), "elements/library/debian-minimal/find-debian-mirrors")).Output()
	fixture.Check(t, err)
	mirror, _, _ := strings.Cut(string(found), "\n")
	return mirror
}

// serve returns the mirror's address.
func serve(t testing.TB, s *site.Site, images, mirror string) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/images/", http.StripPrefix("/images", http.FileServer(http.Dir(images))))
	mux.Handle("/mirror/", http.StripPrefix("/mirror", http.FileServer(http.Dir(mirror))))
	listener, err := listen()
	fixture.Check(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	server.Start()
	t.Cleanup(server.Close)
	s.Set("DIB_CLOUD_IMAGES", server.URL+"/images")
	s.Set("DIB_DISTRIBUTION_MIRROR", server.URL+"/mirror")
	s.Set("no_proxy", "127.0.0.1")
	return server.URL + "/mirror"
}

// listen prefers the same port each time, since the cache keeps a copy of the
// image for each address.
func listen() (_ net.Listener, failures error) {
	const firstPort, ports = 28450, 20
	for port := firstPort; port < firstPort+ports; port++ {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			return listener, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}
