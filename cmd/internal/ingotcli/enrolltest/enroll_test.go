//go:build slow

package enrolltest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/cmd/internal/ingotcli"
	"github.com/ingot/ingot/internal/testkit/openstack"
)

// overcloud nests its servers as TripleO does, with one transport for each role.
var overcloud = openstack.Template{
	Text: `
heat_template_version: 2018-08-31
resources:
  Compute:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: compute.yaml, properties: {label: "compute-%index%"}}
  Controller:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def: {type: server.yaml, properties: {label: controller, transport: POLL_SERVER_HEAT}}
  Storage:
    type: OS::Heat::ResourceGroup
    properties:
      resource_def: {type: server.yaml, properties: {label: storage, transport: POLL_SERVER_CFN}}
`,
	Files: map[string]string{
		"compute.yaml": `
heat_template_version: 2018-08-31
parameters: {label: {type: string}}
resources:
  NovaCompute: {type: server.yaml, properties: {label: {get_param: label}, transport: POLL_TEMP_URL}}
`,
		"server.yaml": `
heat_template_version: 2018-08-31
parameters: {label: {type: string}, transport: {type: string}}
resources:
  deployed-server:
    type: OS::Heat::DeployedServer
    properties: {software_config_transport: {get_param: transport}}
  config:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{name: label}]
      config: "#!/bin/sh\necho $label >>/run/deployed\n"
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: deployed-server}
      config: {get_resource: config}
      input_values: {label: {get_param: label}}
      signal_transport: HEAT_SIGNAL
`},
}

// enroll checks the exit status, and that the output matches each pattern.
func enroll(t *testing.T, status int, flags []string, patterns ...string) {
	t.Helper()
	var output bytes.Buffer
	got := ingotcli.Main(append([]string{"enroll", "--timeout=10m"}, flags...), &output, &output)
	t.Logf("ingot enroll %s\n%s", strings.Join(flags, " "), &output)
	if got != status {
		t.Errorf("exit %d, want %d", got, status)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(output.Bytes()) {
			t.Errorf("the output does not match %s", pattern)
		}
	}
	if strings.Contains(output.String(), "temp_url_sig") {
		t.Error("the output shows a signed URL")
	}
}

func TestEnroll(t *testing.T) {
	lab := newLab(t)
	labels := []string{"compute-0", "compute-1", "controller", "storage"}
	var nodes []node
	for i := range labels {
		nodes = append(nodes, newNode(t, 10+i))
	}
	cloud := openstack.Start(t)
	for _, variable := range append(cloud.Env, "OS_CLOUD=", "OVERCLOUD_ROLES=Controller Compute Storage",
		"COMPUTE_HOSTS="+nodes[0].host+" "+nodes[1].host, "Controller_hosts="+nodes[2].host, "Storage_hosts="+nodes[3].host,
		"SUBNODES_SSH_KEY="+lab+"/login key", "SSH_OPTIONS=-tt -F /dev/null -o StrictHostKeyChecking=no") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	known := "--known-hosts=" + lab + "/known_hosts"
	first := "--hosts=Compute=" + nodes[0].host

	enroll(t, 1, []string{known, first, "--timeout=3s"}, "timed out after 3s")
	for _, n := range nodes[1:] {
		n.connectToHeat(t)
	}
	var stack *openstack.Stack
	created := make(chan struct{})
	go func() {
		defer close(created)
		time.Sleep(2 * time.Second)
		stack = cloud.CreateStack(t, "overcloud", overcloud)
	}()
	enroll(t, 1, []string{known}, "Compute 0 .* failed .*cannot fetch", "Compute 1 .* enrolled", "Controller 0 .* enrolled", "Storage 0 .* enrolled", "1 of 4 hosts failed")
	if <-created; t.Failed() {
		t.FailNow()
	}
	enroll(t, 1, []string{first, "--known-hosts=" + lab + "/new hosts"}, "host key is not known")
	enroll(t, 1, []string{first, "--known-hosts=" + lab + "/wrong_hosts", "--accept-new-host-keys"}, "host key has changed")
	enroll(t, 1, []string{first, known, "--ssh-key=" + lab + "/other_key"}, "Permission denied")
	enroll(t, 1, []string{"--hosts=Compute=ssh://192.0.2.10:23", known, "--attempts=2"}, "attempt 1 of 2", "refused")
	nodes[0].run(t, "test ! -e /var/lib/os-collect-config")

	nodes[0].connectToHeat(t)
	enroll(t, 0, []string{first, "--known-hosts=" + lab + "/new hosts", "--accept-new-host-keys", "--json"}, `"status":"enrolled"`)
	defer func() {
		for _, n := range nodes {
			if t.Failed() {
				t.Log(n.run(t, "tail -n 40 /var/log/agent.log || true"))
			}
		}
	}()
	if t.Failed() {
		return // the stack would wait for that host until the time limit
	}
	stack.Await(t, "CREATE_COMPLETE")

	t.Setenv("OS_AUTH_URL", "")
	t.Setenv("OS_CLIENT_CONFIG_FILE", cloud.Dir+"/clouds.yaml")
	enroll(t, 0, []string{known, "--os-cloud=test"}, `(?s)(unchanged +reaches Heat.*){4}`)
	enroll(t, 1, []string{known, "--os-cloud=test", "--hosts=Typo=" + nodes[0].host}, `no resource "Typo", and the stack is CREATE_COMPLETE`)
	for i, n := range nodes {
		got := n.run(t, `cat /run/deployed; stat -c %a /var/lib/os-collect-config/local-data/* /etc/os-collect-config.conf
			systemctl is-enabled os-collect-config`)
		if want := fmt.Sprint(labels[i], "\n600\n600\nenabled\n"); got != want {
			t.Errorf("%s has %q, want %q", n.host, got, want)
		}
	}
}
