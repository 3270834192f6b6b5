package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestWrappersCommandLines(t *testing.T) {
	s := newSite(t)
	s.Element("one", site.Files{"install.d/50-say": site.Hook(`echo "say: $IMAGE_NAME $DIB_DEBUG_TRACE $ARCH"`)})
	s.Element("help", site.Files{"install.d/51-say": site.Hook(`echo "say: help"`)})
	s.Env = append(s.Env, "ELEMENTS_PATH=elements", "IMAGE_NAME=beaten", "ARCH=beaten")
	machine := strings.TrimSpace(s.Run("uname", "-m"))
	log := s.Build("", "-offline", "tiny  one", "-nxx", "", "-t", "qcow2", "--check", "-ttar", "-a", machine, "-o", "it's ä.tar", "--", "help")
	equal(t, "the log", said(log), "it's ä 2 "+machine+" help")
	equal(t, "the image's presence", s.ReadTar("it's ä.tar").Has("/etc/passwd"), true)
}

func TestAllMistakesComeTogetherBeforeAnyHook(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{"root.d/01-ran": site.Hook("touch ran"), "element-deps": "devusr\nnowhere-at-all\n"})
	s.Set("DIB_BLOCK_DEVICE_CONFIG", "- mkfs: [")
	output := mustFail(t, s, 1, tiny("probe", "-t", "qcow3", "-o", "/dev/null/image", "--image-size", "big", "--min-tmpfs=-1")...)
	site.Contains(t, output, "devusr", "devuser", "nowhere-at-all", "qcow3", "/dev/null", "--image-size", "--min-tmpfs", "DIB_BLOCK_DEVICE_CONFIG")
	equal(t, "the site", list(t, s, "."), "elements home tmp")
	equal(t, "the work area", list(t, s, "tmp"), "")
}

func TestMistakesAreNamed(t *testing.T) {
	s := newSite(t)
	s.Element("clash", site.Files{"root.d/10-tiny": site.Hook("true")})
	s.Element("hollow", site.Files{"element-provides": "operating-system"})
	s.Element("needy", site.Files{"element-host-tools": "no-such-tool some-package\n"})
	for command, want := range map[string][]string{
		"disk-image-create":                                   {"no element"},
		"disk-image-create -n install-bin":                    {"operating-system"},
		"disk-image-create -n tiny hollow":                    {"tiny", "hollow", "operating-system"},
		"disk-image-create -n tiny clash":                     {"clash", "root.d/10-tiny"},
		"disk-image-create -n hollow":                         {"root.d left the image empty"},
		"disk-image-create -n tiny needy":                     {"no-such-tool", "apt-get install some-package"},
		"disk-image-create -n tiny --imagesize 3":             {"--image-size"},
		"disk-image-create -n tiny --image-size 0.005":        {"--image-size"},
		"disk-image-create -n tiny -a sparc":                  {"sparc", "-a amd64"},
		"disk-image-create -n tiny --logfile /no/log":         {"--logfile", "/no/log"},
		"disk-image-create -n tiny --image-cache /proc/cache": {"--image-cache"},
		"TMP_DIR=/no/place disk-image-create -n tiny":         {"/no/place", "TMP_DIR"},
		"ELEMENTS_PATH=/no/place disk-image-create tiny":      {"/no/place", "ELEMENTS_PATH"},
	} {
		site.Contains(t, mustFail(t, s, 1, strings.Fields(command)...), want...)
	}
	equal(t, "the site", list(t, s, "."), "elements home tmp")
}

func TestHostWithoutSubordinateIDsIsToldTheFix(t *testing.T) {
	s := newSite(t)
	s.Write("etc", site.Files{"subids": "other:100000:65536\n"})
	output := mustFail(t, s, 1, append([]string{"unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c",
		`mount --bind etc/subids /etc/subuid && mount --bind etc/subids /etc/subgid && exec "$@"`, "-"}, tiny()...)...)
	site.Contains(t, output, "sudo usermod --add-subuids 165536-231071 "+s.User, "sudo usermod --add-subgids 165536-231071 "+s.User)
}

func TestHostWithoutNewuidmapIsToldTheFix(t *testing.T) {
	s := newSite(t)
	s.Write("bin", nil)
	for _, name := range []string{"bash", "getent", "disk-image-create"} {
		fixture.Check(t, os.Symlink(strings.TrimSpace(s.Run("which", name)), s.Path("bin/"+name)))
	}
	s.Set("PATH", s.Path("bin"))
	site.Contains(t, mustFail(t, s, 1, tiny()...), "newuidmap", "sudo apt-get install uidmap")
}

func TestHostWithoutUserNamespacesIsToldTheFix(t *testing.T) {
	s := newSite(t)
	// The limit belongs to the new namespace, not to the host.
	output := mustFail(t, s, 1, append([]string{"unshare", "--map-root-user", "sh", "-c",
		`echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "-"}, tiny()...)...)
	site.Contains(t, output, "sudo sysctl -w user.max_user_namespaces=")
	equal(t, "the work area", list(t, s, "tmp"), "")
}

func TestElementInfo(t *testing.T) {
	s := newSite(t)
	s.Write("it's mine/probe", site.Files{"element-deps": "tiny\n"})
	s.Set("ELEMENTS_PATH", s.Path("it's mine")+":elements")
	equal(t, "the list", s.Run("element-info", "probe"), "install-bin tiny probe\n")
	equal(t, "what --env defines", s.Run("bash", "-euc", `
		eval "$(element-info --env probe)"
		eval "declare -A paths=($(get_image_element_array))"
		test -d "${paths[install-bin]}/pre-install.d"
		echo "$IMAGE_ELEMENT, ${paths[probe]}"`), "install-bin tiny probe, "+s.Path("it's mine/probe")+"\n")
	site.Contains(t, mustFail(t, s, 1, "element-info", "prob"), "probe")
}

func TestHelpAndVersion(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"disk-image-create", "ramdisk-image-create", "diskimage-builder", "element-info"} {
		site.Contains(t, s.Run(name, "-h"), name+" [")
		equal(t, name+"'s version", s.Run(name, "--version"), s.Build("--version"))
	}
}
