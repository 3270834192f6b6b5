//go:build slow

package hosts_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

const wrappersPage = "docs/guides/wrappers.md"

// pip, Ansible and the wheel are real. Each wrapper is an imitation: the way in
// which it installs and calls the builder, on the offline base.
func wrapperRecipes(t *testing.T, s *site.Site) {
	s.Set("DIB_BLOCK_DEVICE_CONFIG", "[{local_loop: {name: image0, size: 64MiB}}, {mkfs: {name: root, base: image0, type: ext4, opts: -J size=4, mount: {mount_point: /}}}]")
	s.Set("PATH", "/usr/bin:/bin")
	s.Set("LC_ALL", "C.UTF-8")
	s.Set("PIP_NO_INDEX", "1")
	s.Set("VENV", s.Path("venv"))
	s.Set("KAYOBE_CONFIG_PATH", s.Path("kayobe"))
	s.Run("python3", "-m", "venv", "venv")
	s.Write("jenkins/image_building", site.Files{"build-image.sh": site.Hook(`. venv/bin/activate
		pip install --no-cache-dir diskimage-builder==3.33.0
		disk-image-create --no-tmpfs -a amd64 -o made.qcow2 tiny -n`)})
	s.Write("kayobe", site.Files{"role.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - pip: {name: "{{ os_images_dib_pkg_name }}", state: latest, virtualenv: "{{ lookup('env', 'VENV') }}"}
    - shell: cd .. && . venv/bin/activate && disk-image-create -t qcow2 -n tiny -o made && test -d made.d
`})
	for _, c := range []struct{ heading, before, after string }{
		{"Kayobe", "", "ansible-playbook -e ansible_python_interpreter=/usr/bin/python3 -e ansible_remote_tmp=$PWD/tmp -e @kayobe/ingot.yml kayobe/role.yml"},
		{"Bifrost", "", `PATH=$VENV/bin:$PATH; disk-image-create -n -o made.qcow2 -t qcow2 tiny; ramdisk-image-create --help | grep ramdisk-image-create`},
		{"Metal3", "", "jenkins/image_building/build-image.sh"},
		{"ironic-python-agent-builder", ". venv/bin/activate", `DIB_CHECKSUM=sha256 python -c '
import subprocess; subprocess.check_call(["disk-image-create", "-o", "made", "tiny", "-n"])'; test -s made.qcow2.sha256`},
		{"Octavia", "", `disk-image-create --version; disk-image-create "" "" -a amd64 -o made -t qcow2 --image-cache cache -n tiny`},
	} {
		s.Run("sh", "-c", "rm -rf made*; venv/bin/pip uninstall --quiet --yes ingot")
		s.Write("venv/bin", site.Files{"disk-image-create": pipsBuilder})
		s.Run("bash", "-euc", strings.Join([]string{
			codeUnder(t, wrappersPage, "Before you start", "sh"), c.before, codeUnder(t, wrappersPage, c.heading, "sh"), c.after, "qemu-img check made.qcow2",
		}, "\n"))
	}
	site.Contains(t, s.Run("sh", "-c", ". ingot-venv/bin/activate; ingot doctor"), "ok       be the disk-image-create", "ok       put the node agent")

	var nodepool struct {
		Diskimages []struct {
			Command string `yaml:"dib-cmd"`
		}
	}
	fixture.Check(t, yaml.Unmarshal([]byte(codeUnder(t, wrappersPage, "nodepool", "yaml")), &nodepool))
	s.Run("sh", "-c", "dpkg-deb -x dist/ingot_*_amd64.deb deb")
	s.Run(filepath.Join("deb", nodepool.Diskimages[0].Command), "-x", "-t", "qcow2,raw", "--checksum", "--no-tmpfs", "--qemu-img-options", "compat=0.10", "-o", "debian-1", "tiny", "-n")
	site.Contains(t, s.Run("sh", "-c", "sha256sum -c debian-1.raw.sha256; qemu-img info debian-1.qcow2"), "OK", "compat: 0.10")
}
