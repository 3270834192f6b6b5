package agent_test

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestSourceThatIsDownGivesItsLastGoodCopy(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	n.configure("collectors = cfn\ncollectors = local", s.settings("request"), s.section("cfn"))
	n.write("templates/motd", "{{remote}} {{part}} {{here}}")
	n.write("local-data/mine", `{"here": 1}`)
	s.serve(`{"remote": "r", "deployments": [{"name": "p", "config": {"part": "p"}}]}`)
	s.fail("/cfn", 500)
	n.poll()
	equal(t, "with a source that never answered", n.read("root/motd"), "r p 1")

	s.fail("/", 503)
	n.write("local-data/mine", `{"here": 2}`)
	log := n.poll().stderr
	equal(t, "with the server down", n.read("root/motd"), "r p 2")
	contains(t, n.status().Sources, "503 Service Unavailable")
	equal(t, "secret in the log", strings.Contains(log, secret) || strings.Contains(log, "Signature"), false)

	s.fail("/", 0)
	s.serve(`{"remote": "new"}`)
	n.write("local-data/mine", `{"here": `)
	contains(t, n.poll().stderr, "mine: invalid JSON at line 1")
	equal(t, "with a broken local file", n.read("root/motd"), "new  2")

	s.serve(`<html>`)
	n.run(0, "os-collect-config", "--force")
	equal(t, "with a reply that is not JSON", n.read("root/motd"), "new  2")
}

func TestRequestsAreConditional(t *testing.T) {
	t.Parallel()
	n, s := connectedNode(t)
	s.serve(`{"a": 1}`)
	n.poll()
	n.poll()
	equal(t, "replies without a body", s.count("not modified"), 1)

	n.write("cache/request.json", `{"a": "edited"}`)
	n.poll()
	equal(t, "cache after an edit", n.read("cache/request.json"), "{\n \"a\": 1\n}")
}

func TestTokenIsReusedUntilItExpires(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	n.configure(s.settings("heat"))
	n.poll()
	n.poll()
	equal(t, "logins", s.count("login"), 1)

	s.locked(func() { s.token++ })
	s.serve(`{"after": "expiry"}`)
	n.poll()
	equal(t, "logins after expiry", s.count("login"), 2)
	contains(t, n.read("cache/heat.json"), "expiry")
}

func TestServerThatNeverAnswersTimesOut(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	n, silent := newNode(t), &standIn{URL: "http://" + listener.Addr().String()}
	for _, collector := range []string{"request", "heat", "cfn", "ec2"} {
		n.configure(silent.settings(collector), "timeout = 0.1")
		contains(t, n.poll().stderr, "source unavailable", "no answer within the timeout")
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	server := httptest.NewTLSServer(s)
	defer server.Close()
	s.URL = server.URL
	s.serve(`{"over": "tls"}`)
	n.configure(s.settings("cfn"))
	contains(t, n.poll().stderr, "certificate signed by unknown authority")

	n.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	contains(t, n.run(0, "os-collect-config", "--print", "--cfn-ca-certificate", "ca.pem").stdout, `"over": "tls"`)
}

func TestConfigDriveComesBeforeTheMetadataService(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	n.configure(s.settings("ec2"))
	// A mounted tmpfs stands in for the drive, and a script for blkid.
	check(t, os.Mkdir(n.path("drive"), 0o755))
	check(t, syscall.Mount("stand-in-drive", n.path("drive"), "tmpfs", 0, ""))
	defer func() { check(t, syscall.Unmount(n.path("drive"), syscall.MNT_DETACH)) }()
	n.write("drive/ec2/latest/meta-data.json", `{"instance-id": "from-drive"}`)
	n.script("bin/blkid", `printf 'DEVNAME=other\nTYPE=vfat\n\nDEVNAME=stand-in-drive\nLABEL=config-2\nTYPE=iso9660\n'`)
	n.poll()
	contains(t, n.read("cache/ec2.json"), "from-drive")
}

func TestNamesStayInTheCache(t *testing.T) {
	t.Parallel()
	n, s := connectedNode(t)
	n.write("templates/all", "{{a}}{{b}}{{c}}{{d}}{{e}}")
	s.deploy(object{"name": "../escaped", "config": object{"a": 1}}, object{"name": "os_config_files", "config": object{"b": 2}},
		object{"name": "request", "config": object{"c": 3}}, object{"name": "x:y", "config": object{"d": 4}},
		object{"name": "twice", "config": object{"e": 0}}, object{"name": "twice", "config": object{"e": 5}})
	n.poll()
	equal(t, "rendered", n.read("root/all"), "12345")
	equal(t, "file outside the cache", n.read("escaped.json"), "")
	equal(t, "log of a poll without changes", n.poll().stderr, "")
}

func TestBackupFolderKeepsOtherFiles(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.write("local-data/one", "{}")
	n.write("backup/precious.json", "kept")
	n.write("backup/old.json", "{}")
	n.write("backup/old.json.orig", "{}")
	n.poll()
	equal(t, "files", n.read("backup/precious.json")+n.read("backup/one.json")+n.read("backup/old.json"), "kept{}")
}

func TestLocalDataThatAnyoneCanWriteIsRefused(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	writeFile(t, n.path("local-data/open"), `{"a": 1}`, 0o666)
	got := n.run(0, "os-collect-config", "--print")
	equal(t, "metadata", got.stdout, "{}\n")
	contains(t, got.stderr, "chmod o-w")
}

func TestDaemonFollowsItsConfiguration(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newStandIn(t)
	logged := func(text string) func() bool { return func() bool { return strings.Contains(n.read("log"), text) } }
	pid, _ := n.start("ingot-agent", "os-collect-config", "-i", "0.05", "--debug")
	n.await("the first poll", logged("sleeping"))
	n.write("os-collect-config.conf", "nonsense")
	n.await("the refusal", logged("os-collect-config.conf:1"))

	s.deploy(s.deployment("one", "script", "#!/bin/sh"))
	n.configure(s.settings("request"))
	n.await("the signal", func() bool { return len(s.received("one")) > 0 })
	check(t, syscall.Kill(pid, syscall.SIGHUP))
	n.await("the restart", logged("reason=SIGHUP"))
	s.deploy(s.deployment("two", "script", "#!/bin/sh"))
	n.await("a signal after the restart", func() bool { return len(s.received("two")) > 0 })
}

func TestSwitchOverFromPythonRunsNothingAgain(t *testing.T) {
	t.Parallel()
	for _, markers := range []string{"deployed", "deployed-old"} {
		t.Run(markers, func(t *testing.T) {
			t.Parallel()
			n, s := connectedNode(t)
			const count = "#!/bin/sh\necho $0 >>\"$NODE/runs\""
			done := []object{s.deployment("done", "script", count), s.deployment("rebuilt", "script", count), s.deployment("data", "os-apply-config", object{})}
			s.deploy(done...)
			n.run(0, "/usr/bin/os-collect-config", "--one-time", "-c", "true", "--cachedir", n.path("cache"), "--backup-cachedir", n.path("backup"), "request")
			// Debian has no heat-agents, so its markers are made here.
			n.write(markers+"/done.json", toJSON(done[0]))
			n.write(markers+"/done.notify.json", `{"deploy_status_code": 0}`)
			n.write(markers+"/rebuilt.json", "")
			n.write("completed/data", "")

			equal(t, "log of the first poll", n.poll().stderr, "")
			s.deploy(append(done, s.deployment("new", "script", count))...)
			n.poll()
			equal(t, "runs", n.read("runs"), n.path("work/new")+"\n")
			equal(t, "resources signalled", len(s.signals), 1)
			contains(t, n.status().Deployments, "{done succeeded }", "{rebuilt unknown }", "{data succeeded }", "{new succeeded }")
		})
	}
}

// The files in testdata/state-format-1 must keep working in every later release.
func TestStateOfFormat1Opens(t *testing.T) {
	t.Parallel()
	n, s := connectedNode(t)
	for name, content := range snapshot(t, "testdata/state-format-1") {
		_, content, _ = strings.Cut(content, " ")
		n.write(name, strings.ReplaceAll(content, "http://heat.example", s.URL))
	}
	before := snapshot(t, n.path(""))
	contains(t, n.status(), "{request 503}", "{cut interrupted }", "[{owed}]")
	equal(t, "files after status", fmt.Sprint(snapshot(t, n.path(""))), fmt.Sprint(before))
	n.poll()
	equal(t, "result", s.onlySignal(t, "owed")["result"], "kept")
	contains(t, s.onlySignal(t, "cut"), "cut short")
}

func TestStateOfALaterFormatIsLeftAlone(t *testing.T) {
	t.Parallel()
	n, _ := connectedNode(t)
	const future = `{"format": 99, "data": []}`
	n.write("cache/ingot-agent.state", future)
	n.write("deployed/signals/x.url.json", future)
	contains(t, n.poll().stderr, "upgrade the agent")
	equal(t, "files", n.read("cache/ingot-agent.state")+n.read("deployed/signals/x.url.json"), future+future)
}

func TestAFailedChangeThatIsTakenBackIsUndone(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.configure("collectors = local")
	n.write("templates/motd", "{{word}}")
	n.write("local-data/mine", `{"word": "good"}`)
	n.poll()
	n.write("local-data/mine", `{"word": "bad"}`)
	n.run(3, "os-collect-config", "--one-time", "--command", "refresh; exit 3")
	equal(t, "after the failure", n.read("root/motd"), "bad")
	n.write("local-data/mine", `{"word": "good"}`)
	n.poll()
	equal(t, "after taking it back", n.read("root/motd"), "good")
}
