package arch

import "testing"

func TestFind(t *testing.T) {
	for want, spellings := range map[Names][]string{
		{"amd64", "x86_64", "amd64", ""}:      {"amd64", "x86_64"},
		{"arm64", "aarch64", "arm64", ""}:     {"arm64", "aarch64"},
		{"armhf", "armv7l", "arm", "v7"}:      {"armhf", "armv7l", "arm"},
		{"i386", "i686", "386", ""}:           {"i386", "i686", "386"},
		{"ppc64el", "ppc64le", "ppc64le", ""}: {"ppc64el", "ppc64le"},
	} {
		for _, spelling := range spellings {
			if got, found := Find(spelling); got != want || !found {
				t.Errorf("%s is %+v, %t; want %+v", spelling, got, found, want)
			}
		}
	}
	if got, found := Find("vax"); found || got.Debian != "vax" || got.OCI != "vax" {
		t.Errorf("vax is %+v, %t", got, found)
	}
}
