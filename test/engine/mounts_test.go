package engine_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// With the work area on disk, nothing but the mount table tells the host's folder from the image's.
func TestRemovalStopsAtAMount(t *testing.T) {
	forEachAccount(t, func(t *testing.T, s *site.Site) {
		hostFiles := site.Files{"file": "kept", "folder/file": "kept"}
		s.Write("precious", hostFiles)
		s.Element("lender", site.Files{"root.d/50-lend": site.Hook(`
			for place in "$TARGET_ROOT"/{tmp/host,on,above,below/deep/host,var/log/host} "$TMP_BUILD_DIR/host" "$TMP_IMAGE_DIR/host"; do
				mkdir -p "$place" && sudo mount --bind precious "$place"
			done
			touch "$TARGET_ROOT"/below/{own,deep/own}
			ingot-tool remove-tree /on '/above/*' /above/folder /below`)})
		s.Build("-n", "-t", "tar,raw", "--no-tmpfs", "tiny", "lender")

		fixture.Files(hostFiles).Expect(t, s.Path("precious"))
		if image := s.ReadTar("image.tar"); image.Has("/below/own") || image.Has("/below/deep/own") {
			t.Error("the image's own files beside the mount are left")
		}
	})
}
