package faults_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// everyFile has each kind of file that the author of an element writes.
var everyFile = site.Files{
	"element-deps":                 "manifests\npackage-installs\npkg-map\nsource-repositories\nsvc-map\nstands-for\n",
	"element-provides":             "stands-for\n",
	"element-host-tools":           "bash bash\n",
	"environment.d/10-mine.bash":   "export GREETING=hello\n",
	"bin/my-command":               site.Hook(`echo "$GREETING"`),
	"install.d/50-with-a-shebang":  site.Hook("cat >/etc/mine <<END\n$(my-command) ${DIB_VALUE:-}\nEND"),
	"extra-data.d/50-on-the-host":  site.Hook(`echo "$GREETING" >"$TMP_MOUNT_PATH/etc/from-host"`),
	"package-installs.yaml":        "editor:\ngcc:\n  phase: post-install.d\n",
	"install.d/package-installs-a": "curl\n",
	"svc-map":                      "web:\n  default: apache2\n",
	"source-repository-a":          "a file /opt/a file:///etc/shells\n",
	"block-device-default.yaml":    smallDisk[1:],
	"pkg-map":                      "{\n\"default\": {\"editor\": \"vim\"}\n}\n",
}

// asSaved is a file as an editor on Windows leaves it.
func asSaved(name, content string) string {
	first, rest, _ := strings.Cut(content, "\n")
	filler := "\n\n# a comment, née ünïcode\n  \n"
	if name == "pkg-map" {
		// JSON has no comments.
		filler = "\n\n"
	}
	return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(first+filler+rest, "\n"), "\n", "\r\n")
}

func TestFilesAsEditorsSaveThemReadLikeCleanOnes(t *testing.T) {
	t.Parallel()
	s := newSite(t, site.New)
	s.Set("DIB_BLOCK_DEVICE_CONFIG", "")
	s.Element("mine", everyFile)
	s.Run(tiny("mine", "-t", "tar,raw", "-o", "out/clean")...)
	for name, content := range everyFile {
		s.Element("mine", site.Files{name: asSaved(name, content)})
	}
	log := s.Run(tiny("mine", "-t", "tar,raw")...)
	// These two are in the image with their new lines.
	if output, _ := s.Try("ingot", "diff", "out/clean", "out/image"); output != "Files (2):\n  ~ /usr/local/bin/my-command (content)\n  ~ /usr/share/pkg-map/mine (content)\n" || strings.Contains(strings.ToLower(log), "warning") {
		t.Errorf("the images differ in:\n%s\n%s", output, log)
	}
	image := s.ReadTar("out/image.tar")
	site.Contains(t, image["/var/lib/tiny/packages"].Content+image["/etc/mine"].Content, "curl", "vim", "gcc", "hello \n")
	if info, err := os.Stat(s.Path("out/image.raw")); err != nil || info.Size() != 32<<20 || !image.Has("/opt/a") {
		t.Errorf("the layout or the source repository was not read: %v", err)
	}
}

func TestAwkwardPathsAndValuesStayText(t *testing.T) {
	t.Parallel()
	const awkward = "-it's \"a\" nämé 名 $(touch ran) `touch ran` *?[a] \\n #%s;&,="
	const value = awkward + "\n'second' line"
	s := newSite(t, site.New)
	in := func(name string) string { return filepath.Join(s.Path(awkward), name+awkward) }
	for _, name := range []string{"bin", "elements", "home", "tmp", "cache", "out", "start"} {
		s.Write(filepath.Join(awkward, name+awkward), nil)
	}
	s.Write(filepath.Join(awkward, "elements"+awkward, "mïne"), everyFile)
	s.Write(awkward, site.Files{"layout" + awkward: smallDisk})
	s.Run("sh", "-c", `cp "$(command -v disk-image-create)" "$1"`, "-", in("bin"))
	s.Env = append(s.Env, "ELEMENTS_PATH="+in("elements")+":"+s.Path("elements"), "HOME="+in("home"), "TMP_DIR="+in("tmp"),
		"DIB_IMAGE_CACHE="+in("cache"), "DIB_BLOCK_DEVICE_CONFIG=file://"+in("layout"), "DIB_VALUE="+value, "SOURCE_DATE_EPOCH=", "OVERWRITE_OLD_IMAGE=1")
	name := filepath.Join("../out"+awkward, awkward)
	// env would take a program with = in its path for a variable.
	command := []string{"-C", in("start"), "nice", in("bin") + "/disk-image-create", "-n", "--no-tmpfs", "tiny", "mïne", "-o", name,
		"-t", "qcow2,vmdk,tar,squashfs,oci", "--checksum", "--root-label", `é'"$ a`, "--lock", in("lock"), "--logfile", in("log")}
	// The second build reads the lock and the cache.
	s.Run(command...)
	s.Run(command...)

	output := filepath.Join(awkward, "out"+awkward, awkward)
	image := s.ReadTar(output + ".tar")
	site.Contains(t, image["/etc/mine"].Content, "hello "+value+"\n")
	if got := s.Run("bash", "-c", `DIB_VALUE=; source "$1"; printf %s "$DIB_VALUE"`, "-", s.Path(output+".d/dib-manifests/dib_environment")); got != value {
		t.Errorf("the manifest gives back %q", got)
	}
	s.Run("-C", s.Path(filepath.Dir(output)), "sha256sum", "-c", "--", awkward+".qcow2.sha256", awkward+".tar.sha256")
	s.Run("qemu-img", "compare", s.Path(output+".qcow2"), s.Path(output+".vmdk"))
	s.Run("ingot", "diff", s.Path(output), s.Path(output+".tar"))
	for name := range digests(t, s.Dir) {
		if filepath.Base(name) == "ran" || image.Has("/ran") {
			t.Errorf("text was run as a command: %s", name)
		}
	}
	left, err := os.ReadDir(in("tmp"))
	if fixture.Check(t, err); len(left) > 0 {
		t.Errorf("the work area holds %v", left)
	}
}
