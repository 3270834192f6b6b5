// Package overcloud_test builds images that have the node agent. The default
// tests use the base tiny; the slow ones boot real images against real Heat.
package overcloud_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/openstack"
	"github.com/ingot/ingot/internal/testkit/site"
)

// imageVariable names the image in a run of the tests that has no network.
const imageVariable = "INGOT_TEST_IMAGE"

func TestMain(m *testing.M) {
	if os.Getenv(imageVariable) != "" {
		openstack.Isolate()
		os.Exit(m.Run())
	}
	site.Main(m)
}

// newTinySite has the element "commands", whose stand-ins only note their
// arguments in /calls.
func newTinySite(t *testing.T) *site.Site {
	t.Parallel()
	s := site.New(t)
	s.Set("TINY_PROGRAMS", "sha256sum")
	note := site.Hook(`echo "${0##*/} $*" >>/calls`)
	s.Element("commands", site.Files{"bin/systemctl": note, "bin/usermod": note})
	return s
}

// onNode is an element that does at build time what a node does at each change.
func onNode(metadata, script string) site.Files {
	return site.Files{"node.json": metadata, "post-install.d/99-on-node": site.Hook(`
		export OS_CONFIG_FILES=/node.json
		cp "${0%/*}/../node.json" /
		ln -s /run /var/run
		` + script)}
}

func TestAgentAndEveryElementsFilesAreInstalled(t *testing.T) {
	s := newTinySite(t)
	s.Element("service", site.Files{
		"os-apply-config/etc/service.conf":          "port={{port}}\n",
		"os-apply-config/etc/service.conf~":         "an editor's copy",
		"os-refresh-config/configure.d/60-service":  "\ufeff#!/bin/sh\r\ncat /etc/service.conf >/refreshed\r\n",
		"install.d/10-asks-as-upstream-elements-do": site.Hook(`os-refresh-config --print-base >/base`),
	})
	s.Element("node", onNode(`{"port": 80}`, "os-refresh-config"))
	image := s.BuildTar("commands", "heat-config-script", "os-net-config", "service", "node")

	site.Contains(t, image["/base"].Content+image["/refreshed"].Content, "/usr/libexec/os-refresh-config\nport=80\n")
	site.Contains(t, image["/calls"].Content, "enable os-collect-config.service", "enable os-net-config-recover.service")
	if image.Has("/etc/service.conf~") || image["/etc/os-collect-config.conf"].Mode != 0o600 {
		t.Error("a leftover was rendered, or the collector's configuration is not private")
	}
	for _, name := range []string{"os-collect-config", "os-refresh-config", "os-apply-config", "os-net-config", "heat-config-notify"} {
		if target := image["/usr/bin/"+name].Linkname; target != "ingot-agent" {
			t.Errorf("%s leads to %q", name, target)
		}
	}
	if agent := image["/usr/bin/ingot-agent"]; agent.Mode != 0o755 || agent.Uid != 0 {
		t.Errorf("the agent is installed as %+v", agent.Header)
	}
	s.Run("bash", "-ec", `tar -xOf image.tar --wildcards '*usr/bin/ingot-agent' | cmp - "$(type -P ingot-agent)"`)
}

func TestAgentIsFoundWithTheBuilderAndCachedApart(t *testing.T) {
	s := newTinySite(t)
	s.Element("user", site.Files{
		"install.d/50-before":       site.Hook("touch /before"),
		"post-install.d/90-unaware": site.Hook("touch /after"),
		"finalise.d/90-runs-agent":  site.Hook("ingot-agent version >/version"),
	})
	build := []string{"bin/disk-image-create", "-n", "-t", "tar", "tiny", "commands", "os-collect-config", "user"}
	s.Run("bash", "-ec", `mkdir -p bin libexec/ingot && cp "$(type -P disk-image-create)" bin`)
	log, status := s.Try(build...)
	if status == 0 || strings.Contains(log, "root.d") {
		t.Errorf("the plan did not fail:\n%s", log)
	}
	site.Contains(t, log, "no static ingot-agent for", `"make build"`)

	s.Run("bash", "-ec", `cp "$(type -P ingot-agent)" libexec/ingot`)
	s.Run(build...)
	s.Run("bash", "-ec", "echo rebuilt >>libexec/ingot/ingot-agent")
	s.Run(build...)
	for _, step := range s.Verdicts("image").Steps {
		switch name := path.Base(step.Name); {
		case name == "90-runs-agent":
			s.Verdicts("image").Ran(step.Name, buildrecord.FileChanged, "ingot-agent.bin")
		case name == "50-before" || name == "90-unaware" || path.Dir(step.Name) == "install.d":
			s.Verdicts("image").Cached(step.Name)
		}
	}
	s.Run("bash", "-ec", `tar -xOf image.tar --wildcards '*usr/bin/ingot-agent' | cmp - libexec/ingot/ingot-agent`)
}

func TestServicesRestartOnlyForTheirOwnChanges(t *testing.T) {
	s := newTinySite(t)
	s.Element("nova-account", site.Files{"install.d/20-account": site.Hook("echo nova:x:64060: >>/etc/group")})
	s.Element("node", onNode(`{
		"mysql": {"root-password": "a\"b\\c #$d", "bind_address": "192.0.2.5"},
		"nova": {"transport_url": "rabbit://nova:$x@queue/", "config": [{"section": "vnc", "values": [{"option": "enabled", "value": false}]}]}
	}`, `
		rm /calls
		os-refresh-config
		os-refresh-config
		sed -i s/192.0.2.5/192.0.2.6/ /node.json
		os-refresh-config`))
	image := s.BuildTar("commands", "mysql-common", "nova-kvm", "nova-account", "node")

	for name, want := range map[string]string{
		"/root/metadata.my.cnf":              `password = "a\"b\\c #$d"` + "\n",
		"/etc/mysql/from-metadata.cnf":       "[mysqld]\nbind-address = 192.0.2.6\n",
		"/etc/nova/nova.conf":                "[vnc]\nenabled = false\n",
		"/etc/nova/nova.conf.d/secrets.conf": `transport_url = "rabbit://nova:$$x@queue/"` + "\n",
		"/etc/nova/nova-compute.conf":        "virt_type = kvm\n",
	} {
		site.Contains(t, image[name].Content, want)
	}
	if image["/root/metadata.my.cnf"].Mode != 0o600 || image["/etc/nova/nova.conf.d/secrets.conf"].Mode != 0o640 {
		t.Error("others can read a password")
	}
	calls := image["/calls"].Content
	if strings.Count(calls, "restart -- mariadb") != 2 || strings.Count(calls, "restart -- nova-compute") != 1 {
		t.Errorf("want two restarts of MariaDB and one of Nova:\n%s", calls)
	}
}
