package engine_test

import (
	"os"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestSizesMayHaveAUnit(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{"block-device.d/50-size": site.Hook(`echo "$DIB_IMAGE_SIZE" >size`)})
	for text, kibibytes := range map[string]string{"3GB": "3145728", "1.5 gib": "1572864", "512M": "524288"} {
		s.Run(tiny("probe", "--image-size", text)...)
		equal(t, text, s.Read("size"), kibibytes+"\n")
	}
	site.Contains(t, mustFail(t, s, 1, tiny("--image-size", "3GBytes")...), `--image-size (DIB_IMAGE_SIZE) is "3GBytes"`)
}

func TestAMisspeltVariableGetsAWarning(t *testing.T) {
	s := newSite(t)
	s.Set("DIB_RELESE", "2")
	site.Contains(t, s.Run(tiny()...), "nothing reads the variable DIB_RELESE: did you mean DIB_RELEASE?")
}

func TestALoopMountIsForeseenAndExplained(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{"extra-data.d/50-mount": site.Hook(`truncate -s 1M disk; mkdir mnt; sudo mount -o loop disk mnt`)})
	site.Contains(t, mustFail(t, s, 32, tiny("probe")...), "50-mount:3: a loop mount needs a block device", `no disk filesystem; see "Loop devices"`)
	page, err := os.ReadFile(site.Checkout() + "/docs/troubleshooting.md")
	fixture.Check(t, err)
	site.Contains(t, string(page), "### Loop devices\n")
}
