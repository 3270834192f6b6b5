package describe

import (
	"testing"
	"testing/fstest"

	"github.com/ingot/ingot/elements"
)

func TestPlainListOfTheChosenInstallTypeCounts(t *testing.T) {
	member := elements.Element{Name: "tool", FS: fstest.MapFS{
		"install.d/tool-package-install/package-installs-tool": {Data: []byte("figlet\n")},
		"install.d/tool-source-install/package-installs-tool":  {Data: []byte("gcc\n")},
	}}
	for kind, want := range map[string]string{"package": "figlet", "": "gcc"} {
		got := plainLists(member, func(name string) string { return map[string]string{"DIB_INSTALLTYPE_tool": kind}[name] })
		if len(got) != 1 || got[0].Name != want || got[0].Phase != "install.d" {
			t.Errorf("install type %q: got %v, want %s in install.d", kind, got, want)
		}
	}
}
