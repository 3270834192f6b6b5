//go:build slow

package reproducible_test

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestDebianBuildsGiveTheSameBytes(t *testing.T) {
	// The first build writes the lock and the second obeys it.
	shared := site.New(t)
	lock := shared.Path("debian.lock")
	s := buildTwice(t, []string{"qcow2", "raw", "tar"}, func(s *site.Site) {
		s.ShareCache()
		s.Set("DIB_RELEASE", cmp.Or(os.Getenv("DIB_RELEASE"), "bookworm"))
	}, "--lock", lock, "debian", "vm", "block-device-efi")
	t.Log(s.Run("sha256sum", "one.qcow2", "one.raw", "one.tar"))

	var r buildrecord.Record
	if err := json.Unmarshal([]byte(s.Read("one.d/build.json")), &r); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(r.Image.Firmware, []string{"bios", "uefi"}) || r.Image.Distribution.ID != "debian" || len(r.Packages) < 200 {
		t.Errorf("the record has %+v and %d packages", r.Image, len(r.Packages))
	}
	image := s.ReadTar("one.tar")
	site.Contains(t, image["/etc/iscsi/initiatorname.iscsi"].Content, "GenerateName=yes")
}
