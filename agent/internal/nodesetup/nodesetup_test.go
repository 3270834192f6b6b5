package nodesetup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/template/pyjson"
)

type files = map[string]string

// scratch is a node in a temporary folder, whose programs are only recorded.
type scratch struct {
	t      *testing.T
	root   string
	calls  []string
	status int
}

func newScratch(t *testing.T, initial files) *scratch {
	s := &scratch{t: t, root: filepath.Join(t.TempDir(), "a [node]")}
	for path, text := range initial {
		if err := write(s.root+path, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *scratch) step(name, document string) error {
	value, err := pyjson.Parse([]byte(document))
	if err != nil {
		s.t.Fatal(err)
	}
	record := func(argv []string) int {
		s.calls = append(s.calls, strings.ReplaceAll(strings.Join(argv, " "), s.root, ""))
		return s.status
	}
	return steps[name](node{root: s.root, metadata: value, netConfig: record, run: func(_ context.Context, argv ...string) error {
		if record(argv) != 0 {
			return errors.New("failed")
		}
		return nil
	}})
}

func (s *scratch) succeed(name, document string) {
	s.t.Helper()
	if err := s.step(name, document); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scratch) files() files {
	found := files{}
	_ = filepath.WalkDir(filepath.Dir(s.root), func(path string, _ fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil {
			found[strings.TrimPrefix(path, s.root)] = string(data)
		}
		return nil
	})
	return found
}

func (s *scratch) want(expected files) {
	s.t.Helper()
	if got := s.files(); !maps.Equal(got, expected) {
		s.t.Errorf("got  %q\nwant %q", got, expected)
	}
}

func TestAbsentKeysDoNothing(t *testing.T) {
	s := newScratch(t, nil)
	for name := range steps {
		s.succeed(name, `{"hosts": "", "sysctl": null, "os_net_config": {}}`)
	}
	if s.want(files{}); s.calls != nil {
		t.Error("ran", s.calls)
	}
}

func TestBadMetadataChangesNothing(t *testing.T) {
	initial := files{"/proc/sys/vm/a": "0", "/proc/sys/vm/b": "0", "/etc/sysctl.d/vm.b.conf": "vm.b = 10\n", "/etc/hosts": "# HEAT_HOSTS_START\nmine\n"}
	for _, c := range [][3]string{
		{"sysctl", `{"sysctl": {"vm.a": 1, "vm.zz": 1}}`, "no such key"},
		{"sysctl", `{"sysctl": {"vm.b": 1}}`, "holds another value"},
		{"sysctl", `{"sysctl": {"vm.//.//.//.etc.hosts": 1}}`, "not a name"},
		{"sysctl", `{"sysctl": {"vm/../vm/a": 1}}`, "not a name"},
		{"sysctl", `{"sysctl": {"vm.a": "1\nvm.b = 2"}}`, "one line"},
		{"sysctl", `{"sysctl": ["vm.a"]}`, "must be a map"},
		{"hieradata", `{"hiera": {"datafiles": {"a": {}, "z/../../up": {}}}}`, "hiera.datafiles"},
		{"gateway", `{"network-config": {"gateway-dev": "eth0 x"}}`, "not a device name"},
		{"gateway", `{"network-config": {"gateway-dev": "eth0"}}`, "needs network-scripts"},
		{"hosts", `{"hosts": "192.0.2.1 {{name}}"}`, "template code"},
		{"hosts", `{"hosts": "192.0.2.1 a"}`, "no end"},
	} {
		s := newScratch(t, initial)
		if err := s.step(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
		s.want(initial)
	}
}

func TestSysctl(t *testing.T) {
	s := newScratch(t, files{"/proc/sys/net/eth0.2/a": "0", "/proc/sys/vm/b": "0", "/etc/sysctl.d/vm.b.conf": "vm.b=1  2\r\n"})
	s.succeed("sysctl", `{"sysctl": {"net.eth0/2.a": 1, "vm.b": "1 2"}}`)
	s.succeed("sysctl", `{"sysctl": {"net.eth0/2.a": 2}}`)
	s.want(files{"/proc/sys/net/eth0.2/a": "2\n", "/proc/sys/vm/b": "1 2\n", "/etc/sysctl.d/vm.b.conf": "vm.b=1  2\r\n",
		"/etc/sysctl.d/net.eth0.2.a.conf": sysctlHeader + "net.eth0/2.a = 2\n"})
}

func TestHosts(t *testing.T) {
	s := newScratch(t, files{"/etc/hosts": "127.0.0.1 localhost", "/etc/cloud/templates/hosts.debian.tmpl": hostsStart + "old\n" + hostsEnd + "after\n"})
	s.succeed("hosts", `{"hosts": ["192.0.2.9 gone"]}`)
	s.succeed("hosts", `{"hosts": "192.0.2.1 Node-A\\n\r\n192.0.2.2 b\n# HEAT_HOSTS_END"}`)
	block := hostsStart + "192.0.2.1 node-a\n192.0.2.2 b\n# heat_hosts_end\n" + hostsEnd
	s.want(files{"/etc/hosts": "127.0.0.1 localhost\n\n" + block + "\n", "/etc/cloud/templates/hosts.debian.tmpl": block + "after\n"})
}

func TestGateway(t *testing.T) {
	const document = `{"network-config": {"gateway-dev": "br-ex"}}`
	s := newScratch(t, files{"/etc/sysconfig/network-scripts/ifup-eth": "", "/etc/sysconfig/network": "GATEWAYDEV=eth0\nA=b\n"})
	if s.status = 1; s.step("gateway", document) == nil {
		t.Error("a failing ifup passed")
	}
	s.status, s.calls = 0, nil
	s.succeed("gateway", document)
	s.succeed("gateway", document)
	if got := fmt.Sprint(s.calls, s.files()["/etc/sysconfig/network"]); got != "[ifdown br-ex ifup br-ex]GATEWAYDEV=br-ex\nA=b\n" {
		t.Errorf("got %q", got)
	}
}

func TestNetworkPausesAfterAFailure(t *testing.T) {
	const document = `{"os_net_config": {"network_config": [%d]}, "os-collect-config": {"heat": {"auth_url": "https://[2001:db8::1]/v3"}}}`
	s := newScratch(t, files{dhcpAllRule: "rule"})
	s.status = 4
	for range 2 {
		if s.step("network", fmt.Sprintf(document, 1)) == nil {
			t.Error("a failure passed")
		}
	}
	if got := fmt.Sprint(s.calls); got != "[--config-file "+networkConfig+" --verbose --detailed-exit-codes --check [2001:db8::1]:443]" {
		t.Errorf("ran %s", got)
	}
	s.status = 2
	s.succeed("network", fmt.Sprintf(document, 2))
	s.want(files{networkConfig: `{"network_config": [2]}` + "\n"})
}

func TestHieradata(t *testing.T) {
	s := newScratch(t, nil)
	s.succeed("hieradata", `{"db": {"password": "*x #y"}, "hiera": {"hierarchy": ["%{::role}", "'\"quoted\"'", "common"], "datafiles": {"a.b": {
		"raw_data": "raw: 1\r\n", "oac_data": {"secret": "db.password", "unset": "db.user"},
		"mapped_data": {"nova::list": "['a', 'b']", "port": "80", "lines": "a\nb: c", "cut": "a #b", "tag": "!x y", "map": {"k": ["😀"]}, "a: b": true}}}}}`)
	var data map[string]any
	var config struct {
		Hierarchy []string `yaml:":hierarchy"`
	}
	written := s.files()
	if err := errors.Join(yaml.Unmarshal([]byte(written[hieraDataDir+"/a.b.yaml"]), &data), yaml.Unmarshal([]byte(written["/etc/puppet/hiera.yaml"]), &config)); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"raw": 1, "secret": "*x #y", "unset": nil, "nova::list": []any{"a", "b"}, "port": 80,
		"lines": "a\nb: c", "cut": "a #b", "tag": "!x y", "map": map[string]any{"k": []any{"😀"}}, "a: b": true}
	if !reflect.DeepEqual(data, want) || fmt.Sprint(config.Hierarchy) != `[%{::role} "quoted" common]` {
		t.Errorf("got %q", written)
	}
	if info, _ := os.Stat(s.root + hieraDataDir + "/a.b.yaml"); info.Mode() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func FuzzYAMLValue(f *testing.F) {
	f.Add("[a, b] # c")
	f.Add("'x")
	f.Fuzz(func(t *testing.T, text string) {
		var data map[string]yaml.Node
		file := "a: " + yamlValue(pyjson.NewString(strings.ToValidUTF8(text, ""))) + "\nb: 1\n"
		if err := yaml.Unmarshal([]byte(file), &data); err != nil || len(data) != 2 {
			t.Errorf("%q: %v", file, err)
		}
	})
}
