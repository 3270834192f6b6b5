package misspelt

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestWarnings(t *testing.T) {
	catalog, err := elements.Open(fixture.Files{"mine/install.d/10-mine": "echo $DIB_MY_SETTING $DIB_RELEASES"}.Dir(t))
	fixture.Check(t, err)
	members, err := catalog.Expand([]string{"debian", "pypi", "mine"})
	fixture.Check(t, err)
	for name, meant := range map[string]string{
		"DIB_RELESE": "DIB_RELEASE", "dib_release": "DIB_RELEASE", "DIB_RELAESE": "DIB_RELEASE", "DIB_MY_SETING": "DIB_MY_SETTING",
		"ELEMENT_PATH": "ELEMENTS_PATH", "INGOT_NO_CAHCE": "INGOT_NO_CACHE", "DIB_DISTRIBUTON_MIRROR": "DIB_DISTRIBUTION_MIRROR",

		"DIB_RELEASE": "", "DIB_RELEASES": "", "DIB_PYPI_MIRROR_URL_1": "", "DIB_REPOREF_nova": "", "DIB_DEV_USER_SHELL": "",
		"DIB_WRAPPERS_OWN": "", "DIB_IMAGE_NAME": "", "DIB_QUITE": "", "RELESE": "",
	} {
		got := strings.Join(Warnings(map[string]string{name: "x"}, members, func(name string) bool { return name == "DIB_QUITE" }), "\n")
		if meant == "" && got != "" || meant != "" && !strings.HasSuffix(got, name+": did you mean "+meant+"?") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
