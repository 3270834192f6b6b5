//go:build slow

package hosts_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/host/qemu"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// guest is a running Debian 13 with Docker, Podman and AppArmor, and no way out.
// It sees the site's folder share as /mnt/share.
type guest struct{ ssh []string }

func buildGuest(s *site.Site) {
	s.Run("DIB_RELEASE=trixie", "DIB_IMAGE_CACHE="+s.SharedCache(), "disk-image-create", "-u", "--image-size", "12", "-o", "guest", "container-host")
}

// buildBase makes share/base.tar. The guest has no mirror, so the base has the
// Containerfile's packages already, and no sources.
func buildBase(t *testing.T, s *site.Site) {
	list := regexp.MustCompile(`(?s)--no-install-recommends(.*?)&&`).FindStringSubmatch(source(t, "Containerfile"))[1]
	packages := strings.Join(strings.Fields(strings.ReplaceAll(list, `\`, "")), ",")
	kept := filepath.Join(s.SharedCache(), fmt.Sprintf("container-base-%.8x.tar", sha256.Sum256([]byte(packages))))
	if _, err := os.Stat(kept); err != nil {
		s.Run("mmdebstrap", "--mode=unshare", "--variant=apt", "--include="+packages, "--format=tar",
			"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*", "--dpkgopt=path-exclude=/usr/share/man/*",
			`--customize-hook=rm -f "$1"/etc/apt/sources.list "$1"/etc/apt/sources.list.d/*`, "trixie", kept+".new")
		s.Run("mv", kept+".new", kept)
	}
	s.Run("cp", kept, "share/base.tar")
}

func bootGuest(t *testing.T, s *site.Site) *guest {
	dir := t.TempDir()
	key, console := filepath.Join(dir, "key"), filepath.Join(dir, "console")
	fixture.Check(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	publicKey, err := os.ReadFile(key + ".pub")
	fixture.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Check(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()

	args, err := qemu.Machine{
		Arch: "amd64", Firmware: qemu.BIOS, Accel: qemu.TCG, MemoryMiB: 3072, Image: s.Path("guest.qcow2"), Format: "qcow2",
		CPU: "qemu64,vendor=AuthenticAMD,+ssse3,+sse4.1,+sse4.2,+popcnt",
	}.Prepare(dir)
	fixture.Check(t, err)
	args = slices.Concat(args, qemu.Network(false, qemu.Forward{Host: uint16(port), Guest: 22}), []string{
		"-serial", "file:" + console,
		"-virtfs", "local,mount_tag=share,security_model=none,readonly=on,path=" + qemu.Escape(s.Path("share")),
		"-smbios", "type=11,value=io.systemd.credential.binary:tmpfiles.extra=" +
			base64.StdEncoding.EncodeToString(append([]byte("f /home/dev/.ssh/authorized_keys 0600 dev dev - "), publicKey...)),
	})
	emulator := exec.CommandContext(t.Context(), args[0], args[1:]...)
	emulator.Stderr, emulator.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	fixture.Check(t, emulator.Start())
	t.Cleanup(func() { _ = emulator.Wait() })

	g := &guest{ssh: []string{
		"ssh", "-F", "none", "-i", key, "-p", strconv.Itoa(port), "-o", "BatchMode=yes", "-o", "LogLevel=ERROR", "-o", "ConnectTimeout=120",
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null",
		// One login serves all commands, and ends with the guest.
		"-o", "ControlMaster=auto", "-o", "ControlPersist=yes", "-o", "ControlPath=" + filepath.Join(dir, "ssh"), "dev@127.0.0.1",
	}}
	// pam_nologin keeps users out until the system is up.
	for deadline := time.Now().Add(30 * time.Minute); g.command("true").Run() != nil; time.Sleep(5 * time.Second) {
		if time.Now().After(deadline) {
			screen, _ := os.ReadFile(console)
			t.Fatalf("the guest lets nobody in; the end of its console:\n%s", screen[max(0, len(screen)-4000):])
		}
	}
	g.run(t, `sudo mount --mkdir -t 9p -o ro,msize=512000,cache=loose share /mnt/share
		cp -r /mnt/share/project/. . && ln -s /mnt/share/dist .`)
	return g
}

// command runs a script as the account dev, in its folder work.
func (g *guest) command(script string) *exec.Cmd {
	cmd := exec.Command(g.ssh[0], append(g.ssh[1:], `mkdir -p work && cd work && exec bash -euo pipefail -c "$(cat)"`)...)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

func (g *guest) run(t *testing.T, script string) string {
	t.Helper()
	output, err := g.command(script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return string(output)
}

func (g *guest) fail(t *testing.T, script string) string {
	t.Helper()
	output, err := g.command(script).CombinedOutput()
	if err == nil {
		t.Fatalf("%s\nsucceeded:\n%s", script, output)
	}
	return string(output)
}

// build runs commands that build images.yaml, and has the host's tools judge the image.
func (g *guest) build(t *testing.T, script string) string {
	t.Helper()
	output := g.run(t, "sudo rm -rf out\n"+script)
	image, err := g.command("cat out/small.qcow2").Output()
	fixture.Check(t, err)
	judge := exec.Command("bash", "-euc", `PATH=$PATH:/usr/sbin
		qemu-img check small.qcow2; qemu-img convert small.qcow2 raw; sfdisk --dump raw
		e2fsck -fn "raw?offset=$((1 << 20))"; debugfs -R 'ls -l /made' "raw?offset=$((1 << 20))" | tr -s ' '`)
	judge.Dir = t.TempDir()
	fixture.Check(t, os.WriteFile(filepath.Join(judge.Dir, "small.qcow2"), image, 0o600))
	verdict, err := judge.CombinedOutput()
	if err != nil {
		t.Errorf("%v:\n%s", err, verdict)
	}
	site.Contains(t, string(verdict), "label: gpt", "20644 (3) 0 0 ", "100644 (1) 200000 200000 ", "100644 (1) 65534 65534 ", " on-localhost")
	return output
}
