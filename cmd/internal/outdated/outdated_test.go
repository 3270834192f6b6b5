package outdated

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// check serves files below /www from a mock, whose address takes the place of SERVER.
func check(t *testing.T, manager inventory.Manager, installed string, files map[string]string) (got string) {
	tree := fstest.MapFS{}
	server := httptest.NewServer(http.FileServerFS(tree))
	defer server.Close()
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "SERVER", server.URL+"/www"))}
	}
	image := Image{Files: tree, Manager: manager}
	for word := range strings.FieldsSeq(installed) {
		parts := strings.Split(word, "/")
		image.Packages = append(image.Packages, inventory.Package{Name: parts[0], Arch: parts[1], Version: parts[2]})
	}
	report, err := Check(t.Context(), image)
	if err != nil {
		t.Fatal(err)
	}
	for _, update := range report.Updates {
		got += update.Name + "=" + update.Available + " "
	}
	return got + fmt.Sprint(len(report.Failures), " failed")
}

func TestDebs(t *testing.T) {
	list := func(packages ...string) (text string) {
		for _, p := range packages {
			name, version, _ := strings.Cut(p, "=")
			text += "Package: " + name + "\nArchitecture: amd64\nVersion: " + version + "\n\n"
		}
		return text
	}
	const lists = "SHA256:\n 0123456789abcdef0123456789abcdef 9 main/binary-amd64/Packages\n 0123456789abcdef0123456789abcdef 9 contrib/binary-amd64/Packages\n"
	got := check(t, inventory.Dpkg, "same/amd64/1 old/amd64/1.9 candidate/amd64/2~rc1 backported/amd64/2 ahead/amd64/1:1", map[string]string{
		"etc/apt/sources.list":                           "deb SERVER stable main\ndeb SERVER backports main\ndeb SERVER gone main\n",
		"www/dists/stable/Release":                       lists,
		"www/dists/stable/main/binary-amd64/Packages":    list("same=1", "old=1.10", "old=1.9", "candidate=2", "backported=1", "ahead=9", "other=1"),
		"www/dists/backports/InRelease":                  "NotAutomatic: yes\nButAutomaticUpgrades: yes\n" + lists,
		"www/dists/backports/main/binary-amd64/Packages": list("same=5", "backported=3"),
	})
	if want := "old=1.10 candidate=2 backported=3 1 failed"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRPMs(t *testing.T) {
	var primary string
	for _, p := range []string{"kernel x86_64 0 3 1", "glibc i686 0 9 1", "vim x86_64 2 9.10 1", "node x86_64 0 20.1 1.module", "node x86_64 0 18.2 1.module"} {
		f := strings.Fields(p)
		primary += fmt.Sprintf(`<package><name>%s</name><arch>%s</arch><version epoch="%s" ver="%s" rel="%s"/></package>`, f[0], f[1], f[2], f[3], f[4])
	}
	got := check(t, inventory.RPM, "kernel/x86_64/1-1 kernel/x86_64/3-1 glibc/x86_64/1-1 vim/x86_64/2:9.9-1 node/x86_64/18.1-1.module", map[string]string{
		"etc/yum.repos.d/a.repo":          "[base]\nmirrorlist=SERVER/$basearch\n[off]\nenabled=0\nbaseurl=SERVER/off\n",
		"www/x86_64":                      "# mirrors\nSERVER/gone\nSERVER/base\n",
		"www/base/repodata/repomd.xml":    `<repomd><data type="primary"><location href="repodata/p-primary.xml"/></data></repomd>`,
		"www/base/repodata/p-primary.xml": "<metadata>" + primary + "</metadata>",
	})
	if want := "vim=2:9.10-1 node=18.2-1.module 0 failed"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
