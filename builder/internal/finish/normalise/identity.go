package normalise

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// identifying files are made again by whatever needs them.
var identifying = []string{
	"/var/lib/systemd/random-seed", "/var/lib/systemd/credential.secret", "/var/lib/urandom/random-seed", "/var/lib/random-seed",
	"/boot/loader/random-seed", "/boot/efi/loader/random-seed", "/efi/loader/random-seed",
	"/var/lib/NetworkManager/secret_key", "/var/lib/dhcpcd/secret", "/var/lib/dhcpcd/duid",
	"/etc/nvme/hostid", "/etc/nvme/hostnqn",
	// These are named by a machine id.
	"/var/log/journal/" + strings.Repeat("[0-9a-f]", 32),
	// It holds the work area's device and inode numbers.
	"/var/cache/ldconfig/aux-cache",
}

var machineID = regexp.MustCompile(`^[0-9a-f]{32}\s*$`)

// Identity leaves each node to make its own ids, keys and seeds.
func Identity(root rootfs.Root, warn func(string)) error {
	// An empty file gets an id at boot, without the presets of a first boot.
	clearID := func(content string) string { return machineID.ReplaceAllString(content, "") }
	return errors.Join(
		removeAll(root, identifying...),
		rewrite(root, "/etc/machine-id", clearID),
		rewrite(root, "/var/lib/dbus/machine-id", clearID),
		deferHostKeys(root, warn),
		deferPackageKeys(root, warn),
		deferInitiatorName(root),
	)
}

// deferHostKeys removes the SSH host keys that were made during the build,
// which bear the sandbox's name. Keys that an element brought along stay.
func deferHostKeys(root rootfs.Root, warn func(string)) error {
	removed := false
	for _, public := range glob(root, "/etc/ssh/ssh_host_*_key.pub") {
		if key, _ := root.ReadFile(public); !strings.HasSuffix(strings.TrimSpace(string(key)), " root@localhost") {
			continue
		}
		if err := errors.Join(root.Remove(public), root.Remove(strings.TrimSuffix(public, ".pub"))); err != nil {
			return err
		}
		removed = true
	}
	switch {
	case !removed:
		return nil
	case !hasSystemd(root):
		warn("the SSH host keys made during the build are removed, since every node would share them; run ssh-keygen -A before sshd starts")
		return nil
	}
	return runAtBoot(root, "ingot-ssh-host-keys", []string{"/usr/bin/ssh-keygen -A"},
		"Description=Make any missing SSH host keys",
		"After=cloud-init.service cloud-init-network.service", "Before=ssh.service sshd.service")
}

// deferInitiatorName has Debian's open-iscsi replace its placeholder at boot.
// It would wait for iscsid to start, but volume drivers read the name before.
func deferInitiatorName(root rootfs.Root) error {
	const checks = "/lib/open-iscsi/startup-checks.sh"
	name, _ := root.ReadFile("/etc/iscsi/initiatorname.iscsi")
	if !strings.Contains("\n"+string(name), "\nGenerateName=yes") || !root.Has(checks) || !hasSystemd(root) {
		return nil
	}
	return runAtBoot(root, "ingot-iscsi-name", []string{checks},
		"Description=Make the iSCSI initiator name if it is missing",
		// An early start of iscsid must not race with it, nor be held back by it.
		"DefaultDependencies=no", "After=systemd-remount-fs.service", "Before=iscsid.service cloud-init.service cloud-init-network.service")
}

func hasSystemd(root rootfs.Root) bool {
	return root.Has("/usr/lib/systemd/systemd") || root.Has("/lib/systemd/systemd")
}

// runAtBoot installs and enables a service that runs commands.
func runAtBoot(root rootfs.Root, name string, commands []string, unitLines ...string) error {
	const dir = "/etc/systemd/system/"
	name += ".service"
	unit := fmt.Sprintf("[Unit]\n%s\nConditionFileIsExecutable=%s\n\n[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=%s\n\n[Install]\nWantedBy=multi-user.target\n",
		strings.Join(unitLines, "\n"), strings.Fields(commands[0])[0], strings.Join(commands, "\nExecStart="))
	wanted := dir + "multi-user.target.wants/"
	err := errors.Join(root.WriteFile(dir+name, []byte(unit), 0o644), root.MkdirAll(wanted), root.Remove(wanted+name))
	if err != nil {
		return err
	}
	return root.Symlink(dir+name, wanted+name)
}
