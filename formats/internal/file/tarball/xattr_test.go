package tarball

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/tree"
)

func TestALabelIsWrittenBothWays(t *testing.T) {
	got, err := records([]tree.Xattr{{Name: "security.selinux", Value: []byte("u:r:etc_t:s0\x00")}}, false)
	if err != nil || got["RHT.security.selinux"] != "u:r:etc_t:s0" || got["SCHILY.xattr.security.selinux"] != "u:r:etc_t:s0\x00" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzACLText(f *testing.F) {
	f.Add([]byte{2, 0, 0, 0, 2, 0, 6, 0, 1, 0, 0, 0})
	f.Add([]byte{2, 0, 0, 0, 2})
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, value []byte) {
		if text, err := aclText(value); err == nil && strings.Count(text, "\n") != len(value)/aclEntrySize {
			t.Errorf("%x gives %q", value, text)
		}
	})
}
