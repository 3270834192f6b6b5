//go:build slow

package overcloud_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/openstack"
	"github.com/ingot/ingot/internal/testkit/site"
)

// example returns examples/overcloud with its environment for Ironic.
func example(t *testing.T, parameters map[string]string) openstack.Template {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(site.Checkout(), "examples/overcloud", name))
		fixture.Check(t, err)
		return string(text)
	}
	template := openstack.Template{Text: read("overcloud.yaml"), Environment: read("with-ironic.yaml"), Parameters: parameters, Files: map[string]string{}}
	for _, name := range []string{"settings.yaml", "site.pp", "servers/ironic-server.yaml"} {
		template.Files[name] = read(name)
	}
	return template
}

// server is an item of the example's output "servers".
type server struct {
	ID, Image   string
	ConfigDrive json.RawMessage `json:"config_drive"`
}

func awaitServers(t *testing.T, stack *openstack.Stack, count int) (servers map[string]server) {
	stack.AwaitOutput(t, "servers", &servers, func() bool { return len(servers) == count })
	for name, s := range servers {
		if s.ID == "" || !strings.Contains(string(s.ConfigDrive), "password") {
			t.Fatalf("%s is offered before it has an id and a login: %s", name, s.ConfigDrive)
		}
	}
	return servers
}

// mockNodes stands in for the agents: it reports success for each deployment that Heat offers.
type mockNodes struct {
	cloud *openstack.Cloud
	seen  map[string]bool
	// steps lists the steps in the order offered, and configs the other deployments of each host.
	steps   string
	configs map[string]string
}

// answer signals one deployment, so that Heat has time to run ahead if it would.
func (m *mockNodes) answer(t *testing.T, servers map[string]server) {
	for name, s := range servers {
		var reply struct {
			Metadata []struct {
				ID     string
				Config json.RawMessage
				Inputs []struct {
					Name  string
					Value any
				}
			}
		}
		_, err := m.cloud.Heat.Get(t.Context(), m.cloud.Heat.ServiceURL("software_deployments", "metadata", s.ID), &reply, nil)
		fixture.Check(t, err)
		for _, d := range reply.Metadata {
			if m.seen[d.ID] {
				continue
			}
			inputs := map[string]string{}
			for _, input := range d.Inputs {
				inputs[input.Name] = fmt.Sprint(input.Value)
			}
			m.seen[d.ID], m.steps = true, m.steps+inputs["step"]
			m.configs[name] += string(d.Config)
			url := m.cloud.Heat.ServiceURL("stacks", inputs["deploy_stack_id"], "resources", inputs["deploy_resource_name"], "signal")
			_, err := m.cloud.Heat.Post(t.Context(), url, map[string]int{"deploy_status_code": 0}, nil, &gophercloud.RequestOpts{OkCodes: []int{200}})
			fixture.Check(t, err)
			return
		}
	}
}

func TestExampleScales(t *testing.T) {
	withImage(t, func(*site.Site) string { return "none" }, func(string) {
		nodes := mockNodes{cloud: startCloud(t), seen: map[string]bool{}}
		stack := nodes.cloud.CreateStack(t, "cloud", example(t, map[string]string{"ComputeCount": "0"}))
		finish := func(status string, count int, steps string) string {
			nodes.steps, nodes.configs = "", map[string]string{}
			for servers := awaitServers(t, stack, count); len(nodes.steps) < len(steps) && stack.InProgress(t); time.Sleep(time.Second) {
				nodes.answer(t, servers)
			}
			rc := stack.Await(t, status).Output("rc")
			if nodes.steps != steps {
				t.Errorf("the steps came in the order %s, want %s", nodes.steps, steps)
			}
			return fmt.Sprint(rc)
		}
		rc := finish("CREATE_COMPLETE", 1, "123")

		stack.Update(t, example(t, map[string]string{"ComputeCount": "2", "ComputeData": `{"role_only": 1}`}))
		if again := finish("UPDATE_COMPLETE", 3, "111222333"); again != rc {
			t.Errorf("the rc file changed from\n%s\nto\n%s", rc, again)
		}
		_, password, _ := strings.Cut(rc, "OS_PASSWORD=")
		for _, config := range nodes.configs {
			site.Contains(t, config, `172.16.2.10 cloud-controller-0\n172.16.2.50 cloud-compute-0\n172.16.2.51 cloud-compute-1`,
				`"compute_node_ips": ["172.16.2.50", "172.16.2.51"]`, `"admin_password": "`+strings.Fields(password)[0])
		}
		site.Contains(t, nodes.configs["cloud-compute-1"], `"ip_netmask": "172.16.2.51/24"`, "role_only")
	})
}

// Puppet gets the step and the data as the agent's hooks give them.
func TestExampleManifestIncludesEachStepsClasses(t *testing.T) {
	withImage(t, func(*site.Site) string { return "none" }, func(string) {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"hiera.yaml":                       "{version: 5, hierarchy: [{name: node, data_hash: json_data, datadir: ., path: node.json}]}",
			"node.json":                        `{"role": "compute", "internal_ip": "192.0.2.1", "step1_classes": ["first"], "step2_classes": ["second"], "step3_classes": ["absent"]}`,
			"modules/first/manifests/init.pp":  "class first { notice('the first class') }",
			"modules/second/manifests/init.pp": "class second { notice('the second class') }",
		} {
			path := filepath.Join(dir, name)
			fixture.Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
		}
		puppet := exec.Command("puppet", "apply", "--noop", "--vardir", dir, "--ssldir", dir+"/ssl", "--publicdir", dir+"/public", "--logdir", dir, "--rundir", dir,
			"--hiera_config", dir+"/hiera.yaml", "--modulepath", dir+"/modules",
			filepath.Join(site.Checkout(), "examples/overcloud/site.pp"))
		puppet.Env = append(os.Environ(), "FACTER_step=2", "FACTER_revision=1")
		output, err := puppet.CombinedOutput()
		if err != nil {
			t.Errorf("puppet: %v", err)
		}
		site.Contains(t, string(output), "the first class", "the second class", "Exec[note the step]", "File[/etc/motd]")
	})
}
