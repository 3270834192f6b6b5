package enroll

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// standInHeat has a finished stack whose role Compute has eleven servers. Its first answer is 503.
func standInHeat(t *testing.T) *gophercloud.ServiceClient {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.Split(r.URL.Path, "/"); {
		case requests.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case path[2] == "private":
			w.WriteHeader(http.StatusForbidden)
		case len(path) == 3:
			fmt.Fprintf(w, `{"stack": {"stack_name": %q, "id": "1", "stack_status": "CREATE_COMPLETE"}}`, path[2])
		case len(path) == 7:
			fmt.Fprintf(w, `{"metadata": {"os-collect-config": {"request": {"metadata_url": "http://heat.invalid/member-%s?temp_url_sig=s3cret'"}}}}`, path[5])
		case path[2] == "group":
			var members []string
			for i := range 11 {
				members = append(members, fmt.Sprintf(`{"resource_name": "%d", "resource_type": %q}`, 10-i, serverType))
			}
			fmt.Fprintf(w, `{"resources": [%s]}`, strings.Join(members, ","))
		default:
			fmt.Fprint(w, `{"resources": [{"resource_name": "Compute", "physical_resource_id": "group"}]}`)
		}
	}))
	t.Cleanup(server.Close)
	return &gophercloud.ServiceClient{ProviderClient: &gophercloud.ProviderClient{}, Endpoint: server.URL + "/"}
}

// standInSSH records its arguments and input for each host, and runs nothing.
const standInSSH = `#!/bin/sh
for word; do host=$last; last=$word; done
echo "$@" >"${0%/*}/$host.args"
tail -n 14 >"${0%/*}/$host.input"
case $host in
h1) grep temp_url "${0%/*}/$host.input" >&2; exit 1 ;;
h2) ;;
*) echo "ingot-enroll: changed, ingot-enroll: checked, ingot-enroll: done" ;;
esac
`

func TestEachHostGetsItsOwnServer(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte(standInSSH), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	role := Role{Name: "Compute"}
	for i := range 12 {
		role.Hosts = append(role.Hosts, fmt.Sprint("h", i))
	}
	failures := map[int]string{1: "member-1?***", 2: "did not run the installation", 11: "has 11 servers"}
	for i, result := range Run(t.Context(), standInHeat(t), Options{Stack: "overcloud", Roles: []Role{role}, Timeout: time.Minute}) {
		args, _ := os.ReadFile(filepath.Join(dir, result.Host+".args"))
		input, _ := os.ReadFile(filepath.Join(dir, result.Host+".input"))
		if strings.Contains(fmt.Sprint(string(args), result), "s3cret") {
			t.Errorf("the signature shows in %s or %v", args, result)
		}
		if want := failures[i]; want != "" {
			if !strings.Contains(fmt.Sprint(result.Err), want) {
				t.Errorf("got %v, want %q", result, want)
			}
		} else if result.Err != nil || !result.Changed || !strings.Contains(string(input), fmt.Sprintf("member-%d?", i)) {
			t.Errorf("got %v with input %s", result, input)
		}
	}
}

func TestARefusalIsNotRetried(t *testing.T) {
	results := Run(t.Context(), standInHeat(t), Options{Stack: "private", Roles: []Role{{"Compute", []string{"h"}}}, Timeout: time.Minute})
	if got := fmt.Sprint(results[0].Err); !strings.HasSuffix(got, "403 Forbidden") || strings.Contains(got, "timed out") {
		t.Errorf("got %s", got)
	}
}

func TestLongOutputLosesWholeLines(t *testing.T) {
	var kept lastLines
	fmt.Fprint(&kept, "?sig="+strings.Repeat("x", keptOutput))
	fmt.Fprint(&kept, "secret\nlast\n")
	if kept.text != "last\n" {
		t.Errorf("kept %q", kept.text)
	}
}

func TestSettingsOfEveryKind(t *testing.T) {
	var all sources
	err := json.Unmarshal([]byte(`{"request": {"metadata_url": null},
		"zaqar": {"auth_url": "http://k/v3", "use_websockets": true, "timeout": 1000000, "path": ["a", "b"], "region_name": null}}`), &all)
	found, _ := all.first()
	script, scriptErr := found.script(true)
	if err != nil || scriptErr != nil {
		t.Fatal(err, scriptErr)
	}
	for _, want := range []string{`"use_websockets": true`, "path = \"a\"\npath = \"b\"\ntimeout = \"1000000\"\nuse_websockets = \"true\"\n"} {
		if !strings.Contains(script, want) {
			t.Errorf("no %q in:\n%s", want, script[len(installScript):])
		}
	}
}
