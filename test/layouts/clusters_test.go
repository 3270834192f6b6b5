package layouts_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/registry"
	"github.com/ingot/ingot/internal/testkit/site"
)

func siteWithALargeFile(t *testing.T) *site.Site {
	s := site.New(t)
	s.Set("SOURCE_DATE_EPOCH", "1700000000")
	s.Element("large", site.Files{"install.d/50-large": site.Hook("mkdir -p /opt; printf %0400000d 1 >/opt/large")})
	return s
}

// expectClustersAhead returns the log of a build that stored clusters without
// making a disk, and checks that they change no byte of a later one.
func expectClustersAhead(t *testing.T, s *site.Site, options ...string) string {
	t.Helper()
	s.Element("fails", site.Files{"cleanup.d/50-fail": site.Hook(`for _ in $(seq 600); do
			[ -z "$(find "$DIB_IMAGE_CACHE"/steps/v1/clusters -name 'draft-*' -size +0)" ] || break; sleep 0.1
		done; exit 1`)})
	log, status := s.Try(append([]string{"disk-image-create", "-n", "-o", "image", "tiny", "large", "fails"}, options...)...)
	if status == 0 {
		t.Fatal(log)
	}
	site.Contains(t, s.Run("ingot", "cache", "list"), "disk clusters")
	s.Build("-n", "-o", "image", "tiny", "large")
	s.Build("-n", "-o", "uncached", "--no-cache", "tiny", "large")
	s.Run("cmp", "image.qcow2", "uncached.qcow2")
	s.Run("ingot", "cache", "verify")
	return log
}

func TestLargeFilesAreCompressedWhileLaterHooksRun(t *testing.T) {
	expectClustersAhead(t, siteWithALargeFile(t))
}

func TestLargeFilesFromARegistryAreCompressedAheadToo(t *testing.T) {
	server := registry.Start(t)
	repository := server.Host + "/team/cache"
	pusher, runner := siteWithALargeFile(t), siteWithALargeFile(t)
	for _, s := range []*site.Site{pusher, runner} {
		s.Write("home/.docker", site.Files{"config.json": registry.AuthFile(server.Host, registry.Password)})
	}
	pusher.Build("-n", "-t", "tar", "-o", "image", "tiny", "large", "--cache-to", repository, "--cache-push-all")
	site.Contains(t, expectClustersAhead(t, runner, "--cache-from", repository), "50-large: fetched from "+repository)
}
