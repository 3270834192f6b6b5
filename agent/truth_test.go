package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestScriptWithoutAGroupFails(t *testing.T) {
	t.Parallel()
	n, s := connectedNode(t)
	s.deploy(s.deployment("default", "Heat::Ungrouped", "#!/bin/sh\ntrue"), s.deployment("none", "", "#!/bin/sh"),
		s.deployment("data", "Heat::Ungrouped", object{"a": 1}))
	n.poll()
	n.run(0, "os-collect-config", "--force")
	for _, id := range []string{"default", "none"} {
		contains(t, s.onlySignal(t, id), "deploy_status_code:1", "`group: script`")
	}
	contains(t, s.onlySignal(t, "data"), "deploy_status_code:0")
	contains(t, n.status().Deployments, "{default failed", "{data succeeded")
}

func TestSignalThatIsTooLargeIsShortened(t *testing.T) {
	t.Parallel()
	n, s := connectedNode(t)
	s.fault = func(r *http.Request) int {
		if r.ContentLength > 10_000 {
			return http.StatusRequestEntityTooLarge
		}
		return 0
	}
	script := "#!/bin/sh\nseq 5000; printf %%0%dd 0 >\"$heat_outputs_path.result\""
	s.deploy(s.deployment("logs", "script", fmt.Sprintf(script, 9000)), s.deployment("outputs", "script", fmt.Sprintf(script, 11_000)))
	n.poll()
	contains(t, s.onlySignal(t, "logs"), "deploy_status_code:0", "earlier output dropped", "5000\n", strings.Repeat("0", 9000))
	contains(t, s.onlySignal(t, "outputs"), "deploy_status_code:1", "outputs exceed")
}

func TestFullDiskBeforeTheHookIsReported(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"deployed", "cache"} {
		n, s := connectedNode(t)
		check(t, os.Mkdir(n.path(dir), 0o700))
		check(t, syscall.Mount("tmpfs", n.path(dir), "tmpfs", 0, "size=64k"))
		t.Cleanup(func() { _ = syscall.Unmount(n.path(dir), syscall.MNT_DETACH) })
		n.write(dir+"/filler", strings.Repeat("x", 64<<10))
		s.deploy(s.deployment("one", "script", "#!/bin/sh\necho run >>\"$NODE/runs\""))
		n.run(1, "os-collect-config", "--one-time")
		contains(t, s.onlySignal(t, "one"), "deploy_status_code:1", "not started", "no space left")

		check(t, os.Remove(n.path(dir+"/filler")))
		n.poll()
		equal(t, "runs of what Heat knows as failed", n.read("runs"), "")
		contains(t, n.status().Deployments, "{one failed")
	}
}

func TestScriptThatSignalsAndRebootsWhileHeatIsDown(t *testing.T) {
	t.Parallel()
	const notify = "#!/bin/sh\necho '{\"deploy_status_code\": 0, \"result\": \"mine\"}' | heat-config-notify \"$NODE/deployed/%s.json\"\n"
	n, s := connectedNode(t)
	s.fail("/signal", 503)
	s.deploy(s.deployment("shutdown", "script", fmt.Sprintf(notify, "shutdown")+"kill $$"),
		s.deployment("reset", "script", fmt.Sprintf(notify, "reset")+"echo now >\"$NODE/reboot\"; sleep 600"))
	_, kill := n.start("os-collect-config")
	n.await("the script", func() bool { return n.read("reboot") != "" })
	kill()
	n.run(0, "/usr/bin/flock", "--wait", "60", "deployed/.lock", "flock", "--wait", "60", "refresh.lock", "true")
	s.fail("/signal", 0)
	n.poll()
	for _, id := range []string{"shutdown", "reset"} {
		contains(t, s.onlySignal(t, id), "deploy_status_code:0", "result:mine")
	}
}

func TestTimeoutBoundsEachRead(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, c := range `{"over": "a slow link"}` {
			fmt.Fprint(w, string(c))
			_ = http.NewResponseController(w).Flush()
			if time.Sleep(150 * time.Millisecond); r.URL.Path == "/stalls" {
				<-r.Context().Done()
				return
			}
		}
	}))
	defer server.Close()
	n := newNode(t)
	n.configure("collectors = request\n[request]\ntimeout = 2\nmetadata_url = " + server.URL)
	n.poll()
	contains(t, n.read("cache/request.json"), "a slow link")
	n.configure("collectors = request\n[request]\ntimeout = 0.3\nmetadata_url = " + server.URL + "/stalls")
	contains(t, n.poll().stderr, "no answer within the timeout")
}

func TestLastGoodCopyBelongsToItsURL(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	printed := func(path string) string {
		n.configure("collectors = request\n[request]\nmetadata_url = " + s.URL + path)
		n.poll()
		return n.run(0, "os-collect-config", "--print").stdout
	}
	s.serve(`{"from": "first"}`)
	printed("/metadata/one?temp_url_sig=a")
	s.fail("/", 503)
	contains(t, printed("/metadata/one?temp_url_sig=renewed"), "first")

	// The first release stored no origin.
	n.write("cache/ingot-agent.state", `{"format": 1, "data": {"sources": [{"name": "request", "entries": ["request"]}]}}`)
	contains(t, printed("/metadata/one"), "first")
	equal(t, "another URL's document", strings.Contains(printed("/metadata/two"), "first"), false)
}

func TestOlderReplicaDoesNotUndoANewerCopy(t *testing.T) {
	t.Parallel()
	for header, stamp := range map[string]string{"X-Timestamp": "1700000000.0000%d", "Last-Modified": "Tue, 14 Nov 2023 22:13:2%d GMT"} {
		var version atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header, fmt.Sprintf(stamp, version.Load()))
			fmt.Fprintf(w, `{"version": %d}`, version.Load())
		}))
		defer server.Close()
		n := newNode(t)
		n.configure("collectors = request\n[request]\nmetadata_url = " + server.URL)
		for _, step := range [][2]int32{{2, 2}, {1, 2}, {3, 3}} {
			version.Store(step[0])
			n.poll()
			contains(t, n.read("cache/request.json"), fmt.Sprint(`"version": `, step[1]))
		}
	}
}
