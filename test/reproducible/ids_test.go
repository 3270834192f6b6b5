package reproducible_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestUnderOneEpochTheIDsFollowTheContent(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Set("SOURCE_DATE_EPOCH", "1700000000")
	s.Element("mine", site.Files{"extra-data.d/10-copy": site.Hook(
		`cp host/file "$TMP_MOUNT_PATH/etc/copied"; mkdir -p "$TMP_MOUNT_PATH/var/log"; echo $RANDOM >"$TMP_MOUNT_PATH/var/log/noise"`)})
	uuid := func(content string, options ...string) string {
		s.Write("host", site.Files{"file": content})
		s.Build(append(options, "-n", "-t", "raw", "tiny", "mine")...)
		return s.Run("/usr/sbin/blkid", "-p", "-s", "UUID", "-o", "value", "image.raw")
	}
	if first, again, other := uuid("one"), uuid("one", "--no-cache"), uuid("two"); first != again || first == other {
		t.Errorf("first %s, again %s, with another file %s", first, again, other)
	}
}
