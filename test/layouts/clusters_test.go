package layouts_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestLargeFilesAreCompressedWhileLaterHooksRun(t *testing.T) {
	s := site.New(t)
	s.Set("SOURCE_DATE_EPOCH", "1700000000")
	s.Element("large", site.Files{"install.d/50-large": site.Hook("mkdir -p /opt; printf %0400000d 1 >/opt/large")})
	// The build ends before any disk is made, once the clusters are on their way.
	s.Element("fails", site.Files{"cleanup.d/50-fail": site.Hook(`for _ in $(seq 600); do
			[ -z "$(find "$DIB_IMAGE_CACHE"/steps/v1/clusters -name 'draft-*' -size +0)" ] || break; sleep 0.1
		done; exit 1`)})
	if log, status := s.Try("disk-image-create", "-n", "-o", "image", "tiny", "large", "fails"); status == 0 {
		t.Fatal(log)
	}
	site.Contains(t, s.Run("ingot", "cache", "list"), "disk clusters")
	s.Build("-n", "-o", "image", "tiny", "large")
	s.Build("-n", "-o", "uncached", "--no-cache", "tiny", "large")
	s.Run("cmp", "image.qcow2", "uncached.qcow2")
	s.Run("ingot", "cache", "verify")
}
