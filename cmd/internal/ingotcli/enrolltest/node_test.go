//go:build slow

// Package livetest runs "ingot enroll" against real Heat, real sshd and the
// packaged agent. Each node is a network and mount namespace with private
// overlays on /etc and /usr. Only "systemctl start" is a stand-in.
package enrolltest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/openstack"
)

func TestMain(m *testing.M) {
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "these tests need root, for sshd and sudo")
		os.Exit(1)
	}
	openstack.Isolate()
	os.Exit(m.Run())
}

const bootScript = `
for dir in /run /var/lib /var/log /var/cache; do mount -t tmpfs -o mode=755 tmpfs $dir; done
for dir in etc usr; do
	mkdir /run/$dir.upper /run/$dir.work
	mount -t overlay -o lowerdir=/$dir,upperdir=/run/$dir.upper,workdir=/run/$dir.work overlay /$dir
done
rm -rf /usr/libexec/os-refresh-config /usr/libexec/os-apply-config /etc/os-collect-config.conf.d /etc/sudoers.d
cp -a --remove-destination "$LAB/package/." /
echo 'operator-x:x:4242:4242::/:/bin/sh' >>/etc/passwd
echo 'operator-x:*:1::::::' >>/etc/shadow
printf 'Defaults !fqdn\noperator-x ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers
cat >/usr/local/bin/systemctl <<'END'
#!/bin/sh
[ "$1" = start ] || exec /usr/bin/systemctl --root=/ "$@"
program=$(sed -n 's/^ExecStart=//p' "/usr/lib/systemd/system/$2.service")
setsid flock -n /run/agent.lock "$program" >>/var/log/agent.log 2>&1 </dev/null &
END
chmod +x /usr/local/bin/systemctl
mkdir /run/sshd
install -m644 "$LAB/login key.pub" /run/authorized_keys
exec /usr/sbin/sshd -D -f /dev/null -h "$LAB/host_key" -o AuthorizedKeysFile=/run/authorized_keys
`

func sh(t *testing.T, script string, args ...string) string {
	t.Helper()
	output, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func background(t *testing.T, argv ...string) int {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

// newLab makes the keys and the package's files, and returns their folder.
func newLab(t *testing.T) string {
	lab := t.TempDir()
	t.Setenv("LAB", lab)
	t.Setenv("SSH_AUTH_SOCK", "")
	sh(t, `../../../../packaging/ingot-agent/stage "$LAB/package"
		cd "$LAB"
		for key in host_key other_key "login key"; do ssh-keygen -q -t ed25519 -N '' -f "$key"; done
		echo "192.0.2.* $(cat host_key.pub)" >known_hosts
		echo "192.0.2.* $(cat other_key.pub)" >wrong_hosts
		ip link add name lan up type bridge
		ip address add 192.0.2.1/24 dev lan`)
	return lab
}

type node struct {
	host string
	pid  int
}

func newNode(t *testing.T, number int) node {
	name := fmt.Sprint("node", number)
	sh(t, `ip netns add $1; ip link add name $1 up master lan type veth peer name eth0 netns $1
		ip -n $1 link set lo up; ip -n $1 link set eth0 up; ip -n $1 address add 192.0.2.$2/24 dev eth0`, name, fmt.Sprint(number))
	n := node{host: fmt.Sprint("operator-x@192.0.2.", number), pid: background(t, "ip", "netns", "exec", name, "sh", "-ec", bootScript)}
	n.awaitPort(t, 22)
	return n
}

// connectToHeat tunnels the cloud's ports, which exist only on the test's loopback, into the node.
func (n node) connectToHeat(t *testing.T) {
	lab := os.Getenv("LAB")
	argv := []string{"ssh", "-N", "-F", "/dev/null", "-i", filepath.Join(lab, "login key"), "-o", "UserKnownHostsFile=" + filepath.Join(lab, "known_hosts")}
	for _, port := range []int{5000, 8000, 8004, 8080} {
		argv = append(argv, "-R", fmt.Sprintf("%d:127.0.0.1:%[1]d", port))
	}
	background(t, append(argv, n.host)...)
	n.awaitPort(t, 8080)
}

func (n node) awaitPort(t *testing.T, port int) {
	for deadline := time.Now().Add(time.Minute); n.run(t, fmt.Sprint("[ $(readlink /proc/self/ns/net) = $(readlink /proc/1/ns/net) ] || ss -Hltn sport = ", port)) == ""; {
		if time.Sleep(200 * time.Millisecond); time.Now().After(deadline) {
			t.Fatalf("nothing listens on port %d of %s", port, n.host)
		}
	}
}

func (n node) run(t *testing.T, script string) string {
	t.Helper()
	return sh(t, `nsenter --target $1 --net --mount sh -ec "$2"`, fmt.Sprint(n.pid), script)
}
