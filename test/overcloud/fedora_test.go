//go:build slow

package overcloud_test

import (
	"fmt"
	"testing"

	"github.com/ingot/ingot/internal/testkit/openstack"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

func TestPuppetAgentOnFedoraStandIn(t *testing.T) {
	withImage(t, func(s *site.Site) string {
		standin.Fedora(t, s, standin.Puppet)
		// Under emulation, systemd's animation of running jobs slows those jobs.
		s.Set("DIB_BOOTLOADER_DEFAULT_CMDLINE", "systemd.show_status=error")
		s.Build("-o", "overcloud-full", "-u", "fedora", "puppet-agent", "vm", "test-node")
		return "overcloud-full.qcow2"
	}, func(image string) {
		stack := startCloud(t).CreateStack(t, "overcloud", openstack.Template{Text: testdata(t, "one-server.yaml")})
		report := serverOf(t, stack, "server", image, swiftPort).Run(t, testdata(t, "common.bash")+`
			await 'the deployments' deployed 2
			grep ^ID= /etc/os-release
			dnf --version | head -n 1
			rpm --version
			echo "Puppet $(sed -n "s/^ *PUPPETVERSION = '\(.*\)'/\1/p" /usr/lib/ruby/vendor_ruby/puppet/version.rb)"`)
		t.Log(report)
		site.Contains(t, report, "ID=fedora", "dnf5 version 5.", "RPM version 6.", "Puppet 8.")
		site.Contains(t, fmt.Sprint(stack.Await(t, "CREATE_COMPLETE").Output("result")), "Puppet made a compute")
	})
}
