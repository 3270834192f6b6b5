// Package cache_test holds the step cache to its promise, on the tiny base: a
// cached build is never staler than, or different from, an uncached one.
package cache_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

// verdicts builds, and returns what the cache decided.
func verdicts(s *site.Site, args ...string) site.Verdicts {
	build(s, args...)
	return s.Verdicts("image")
}

func build(s *site.Site, args ...string) string {
	return s.Build(append([]string{"-n", "-t", "tar", "-o", "image", "tiny", "mine"}, args...)...)
}

// result is what the element's hooks left in /result.
func result(s *site.Site) string {
	return strings.TrimSpace(s.Run("tar", "-xOf", "image.tar", "./result"))
}

func hookSite(t *testing.T, body string) *site.Site {
	t.Parallel()
	s := site.New(t)
	s.Element("mine", site.Files{"install.d/50-mine": site.Hook("cd /tmp/in_target.d\n" + body)})
	return s
}

const mine = "install.d/50-mine"

func want(t *testing.T, s *site.Site, wanted string) {
	t.Helper()
	if got := result(s); got != wanted {
		t.Errorf("the image has %q, want %q", got, wanted)
	}
}

func TestAMountedHostFolderIsReadEachTime(t *testing.T) {
	s := hookSite(t, "cat /shared/file >/result")
	s.Element("mine", site.Files{
		"extra-data.d/10-mount": site.Hook(`mkdir "$TMP_MOUNT_PATH/shared"; sudo mount --bind host "$TMP_MOUNT_PATH/shared"`)})
	for _, content := range []string{"old", "new"} {
		s.Write("host", site.Files{"file": content})
		verdicts(s).Ran(mine, buildrecord.Mounted, "/shared")
		want(t, s, content)
	}
}

func TestAHookWritesItsOwnOutputEachTime(t *testing.T) {
	s := hookSite(t, "echo made >/result")
	s.Element("mine", site.Files{"cleanup.d/10-copy": site.Hook(`cp "$TARGET_ROOT/result" "$IMAGE_NAME.extra"`)})
	build(s)
	s.Run("rm", "image.extra")
	verdicts(s).Cached(mine)
	site.Contains(t, s.Read("image.extra"), "made")
}

func TestADownloadIsRepeatedUnlessItsAgeIsAccepted(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, requests.Add(1)) }))
	t.Cleanup(server.Close)
	address := strings.Replace(server.Listener.Addr().String(), ":", "/", 1)
	s := hookSite(t, `exec 3<>/dev/tcp/`+address+`; printf 'GET / HTTP/1.0\r\n\r\n' >&3; tail -n 1 <&3 >/result`)
	for _, c := range []struct{ option, result string }{
		{"-u", "1"}, {"-u", "2"}, {"--cache-download-age=1h", "2"}, {"--cache-max-age=1h", "2"}, {"--offline", "2"},
		{"--cache-download-age=1ms", "3"}, {"--cache-max-age=1ms", "4"},
	} {
		build(s, c.option)
		want(t, s, c.result)
	}
	site.Contains(t, build(s), "install.d/50-mine ran because what bash downloaded may have changed; --cache-download-age 1d would save up to")
	s.Verdicts("image").Ran(mine, buildrecord.Downloaded, "bash")
}

// Debian 13's openssh-server runs "sshd -G", whose getaddrinfo does the first two.
func TestLookingUpADaemonsAddressIsNoDownload(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	port := server.Listener.Addr().(*net.TCPAddr).Port
	for address, isDownload := range map[string]bool{"udp/0.0.0.0": false, "udp/::": false, "udp/127.0.0.1": true, "tcp/0.0.0.0": true} {
		t.Run(address, func(t *testing.T) {
			s := hookSite(t, fmt.Sprintf(": <>/dev/%s/%d || true", address, port))
			build(s)
			if again := verdicts(s); isDownload {
				again.Ran(mine, buildrecord.Downloaded, "bash")
			} else {
				again.Cached(mine)
			}
		})
	}
}

func TestAnUnchangedDiskIsReused(t *testing.T) {
	s := hookSite(t, "echo made >/result")
	disk := func(args ...string) (sum string) {
		s.Build(append([]string{"-n", "-o", "image", "tiny", "mine"}, args...)...)
		s.Run("qemu-img", "check", "image.qcow2")
		return s.Run("sha256sum", "image.qcow2")
	}
	first := disk()
	second := disk()
	s.Verdicts("image").Cached("write images")
	if larger := disk("--image-size", "1"); second != first || larger == first {
		t.Errorf("first %s, repeat %s, larger %s", first, second, larger)
	}
}

func TestDamageCostsOnlyThatStep(t *testing.T) {
	s := hookSite(t, "echo 'words to damage' >/result")
	damage := func() {
		path := strings.TrimSpace(s.Run("grep", "-rl", "words to damage", "home/.cache"))
		s.Run("sed", "-i", "s/words to/WORDS TO/", path)
	}
	build(s)
	damage()
	v := verdicts(s)
	v.Cached("pre-install.d/01-install-bin")
	v.Ran(mine, buildrecord.Damaged, "")
	want(t, s, "words to damage")

	site.Contains(t, s.Run("ingot", "cache", "verify"), "Sound: 2 steps")
	damage()
	if output, status := s.Try("ingot", "cache", "verify"); status != 1 || !strings.Contains(output, "damaged and now removed: 1 step") {
		t.Errorf("status %d:\n%s", status, output)
	}
	verdicts(s).Ran(mine, buildrecord.Evicted, "")
}

func TestTheLeastRecentlyUsedStepsAreEvicted(t *testing.T) {
	s := hookSite(t, `head -c 4M /dev/urandom >/filler; echo "$VARIANT" >/result`)
	s.Set("INGOT_CACHE_SIZE", "0.01") // room for two
	for _, c := range []struct {
		variant string
		cached  bool
	}{{"a", false}, {"b", false}, {"a", true}, {"c", false}, {"a", true}, {"b", false}} {
		s.Set("VARIANT", c.variant)
		if step := verdicts(s).Of(mine); step.Cached != c.cached {
			t.Fatalf("%+v: %+v", c, step)
		}
	}
	site.Contains(t, s.Run("ingot", "cache", "list"), "install.d/50-mine", " steps, 8.0 MiB")
	site.Contains(t, s.Run("ingot", "cache", "prune", "--unused-for", "1d"), "Removed: 0 steps")
	site.Contains(t, s.Run("ingot", "cache", "prune", "--all"), " steps, 8.0 MiB", "Kept: 0 steps")
	if info, err := os.Stat(s.Path("home/.cache/image-create/steps/v1")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("others can read the store: %v, %v", info, err)
	}
}
