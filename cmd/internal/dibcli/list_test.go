package dibcli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/cmd/internal/imagelist"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// readList returns the commands that the layers give, a line each, and all messages.
func readList(t *testing.T, layers ...string) (commands, messages string) {
	t.Helper()
	t.Chdir(t.TempDir())
	var files, lines []string
	for i, layer := range layers {
		files = append(files, fmt.Sprintf("%d.yaml", i+1))
		fixture.Check(t, os.WriteFile(files[i], []byte(layer), 0o644))
	}
	images, warnings, err := imagelist.Read(files, ListOptions())
	if err != nil {
		return "", err.Error()
	}
	for _, image := range images {
		lines = append(lines, (&childBuild{Image: image, args: image.Args("", nil)}).describe())
	}
	return strings.Join(lines, "\n"), strings.Join(warnings, "\n")
}

func TestListsBecomeCommands(t *testing.T) {
	for name, c := range map[string]struct {
		layers []string
		want   string
	}{
		"no name": {[]string{"- elements: [debian]"}, "disk-image-create debian"},
		"layers": {[]string{`
- {imagename: a, elements: [debian], types: [raw], checksum: true, image-size: 5, environment: {A: '1', B: old}}
- {imagename: b, elements: [ubuntu], ramdisk: yes, qemu-img-options: {compat: 0.10, cluster_size: 1M}}`, `
- {elements: [late], qemu-img-options: {compat: 1.1}}
- {imagename: a, elements: [vm], types: [raw, tar], checksum: false, image-size: 2.5, environment: {B: it's new}}`,
		}, `A=1 B='it'\''s new' disk-image-create -o a -t raw,tar --image-size 2.5 debian vm` + "\n" +
			"ramdisk-image-create -o b --qemu-img-options cluster_size=1M,compat=1.1 ubuntu late"},
		"values stay as typed": {
			[]string{"\ufeff---\r\n- elements: debian\r\n  debug-trace: 2\r\n  environment: {R: 22.10, ON: yes, MODE: 0644, NONE: }\r\n"},
			"MODE=0644 NONE='' ON=yes R=22.10 disk-image-create -x -x debian",
		},
		"anchors": {
			[]string{"- &base {imagename: a, elements: [debian], offline: on}\n- {<<: *base, imagename: b}", ""},
			"disk-image-create -o a --offline debian\ndisk-image-create -o b --offline debian",
		},
		"secrets": {
			[]string{"- {root-label: hunter2, environment: {A_PASSWORD: hunter2, B_TOKEN: x, URL: 'https://me:pw@host/'}}"},
			"A_PASSWORD='***' B_TOKEN='***' URL='https://***@host/' disk-image-create --root-label '***'",
		},
		"TripleO": {[]string{`
disk_images:
- {imagename: node, type: raw, elements: [a], packages: [p], options: [--min-tmpfs=7], environment: {A: old}, skip_base: "True"}
uploads: []`, `
disk_images:
- {imagename: node, type: tar, distro: centos, elements: [b], packages: [q], environment: {A: new},
   options: ["--mkfs-options '-s size=4096' --root-label $a;{b,c}*"]}`,
		}, "A=new DIB_QUIET=0 disk-image-create -o node -t raw -p p,q -n --logfile node.log --min-tmpfs=7 " +
			"--mkfs-options '-s size=4096' --root-label '$a;{b,c}*' centos a b"},
	} {
		if got, messages := readList(t, c.layers...); got != c.want || messages != "" {
			t.Errorf("%s gives\n%s\nwant\n%s\n%s", name, got, c.want, messages)
		}
	}
}

func TestMistakesInListsNameFileAndLine(t *testing.T) {
	_, messages := readList(t, `- imagename: a
  image-size: 5G
  types: [qcow]
  types: [qcow3]
  checksum: maybe
  debug-trace: -1
  elements: [{a: b}]
  environment: [A=1]
  install-type: packages
- just text`, "imagename: a", "- a:\n\t- b", "disk_images: [{distro: x, builder: other, options: [\"'\"]}]", "- {}\n---\n- {}")
	fixture.Mentions(t, messages, `1.yaml:2: image-size is "5G"`, `1.yaml:4: types cannot be "qcow3"; did you mean`,
		"1.yaml:5: checksum", "1.yaml:6: debug-trace", "1.yaml:7: each item of elements", "1.yaml:8: expected environment",
		"1.yaml:9: install-type", "1.yaml:10: expected an image", "2.yaml:1: expected a list", "3.yaml: not valid YAML",
		"4.yaml:1: an entry of disk_images needs an imagename", "4.yaml:1: builder", "4.yaml:1: options", "5.yaml:3: a second YAML document")

	for layer, want := range map[string]string{
		"# nothing":                            "1.yaml: no image is defined",
		"disk_images:\n- imagename: a":         "1.yaml:2: image a has no distro",
		"- imagename: a\n  image_size: 3":      "1.yaml:2: unknown key image_size is ignored; did you mean image-size?",
		"- environment:\n    A=1: \n  arch: x": "1.yaml:2: this is no variable's name",
	} {
		_, messages := readList(t, layer)
		fixture.Mentions(t, messages, want)
	}
}

func TestShardsCoverTheListFromZeroOrOne(t *testing.T) {
	images := []*imagelist.Image{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}
	for shard, want := range map[string]string{
		"1/3": "ad", "2/3": "b", "3/3": "c", "0/3": "c", "0/1": "abcd", "5/9": "",
		"4/3": "error", "1/0": "error", "1": "error", "-1/3": "error", "/3": "error",
	} {
		dealt, err := imagelist.Shard(images, shard)
		got := ""
		for _, image := range dealt {
			got += image.Name
		}
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("shard %s gives %q, want %q", shard, got, want)
		}
	}
}

func FuzzImageList(f *testing.F) {
	f.Add("- &a {imagename: a, types: [raw], debug-trace: 1, qemu-img-options: {a: b}, environment: {A: b}}\n- <<: *a")
	f.Add(`disk_images: [{imagename: a, distro: b, options: ["-o 'c d'"], skip_base: true}]`)
	f.Fuzz(func(t *testing.T, layer string) {
		if commands, messages := readList(t, layer); commands == "" && !strings.Contains(messages, "1.yaml") {
			t.Errorf("neither a command nor a message that names the file: %s", messages)
		}
	})
}
