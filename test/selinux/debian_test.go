//go:build slow

package selinux_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

var debianPolicy = site.Files{
	// Before the kernel, which would otherwise bring initramfs-tools.
	"package-installs.yaml":   "dracut:\n  phase: pre-install.d\niproute2:\nselinux-policy-default:\n",
	"element-deps":            "package-installs\nheat-config-script\n",
	"pre-install.d/01-dracut": site.Hook(`mkdir -p /etc/dracut.conf.d && echo hostonly=no >/etc/dracut.conf.d/generic.conf`),
	"post-install.d/50-files": site.Hook(`
		useradd --create-home someone
		mkdir /home/someone/.ssh && touch /home/someone/.ssh/authorized_keys
		echo '/srv/mine(/.*)? system_u:object_r:etc_t:s0' >>/etc/selinux/default/contexts/files/file_contexts.local
		rm -f /etc/selinux/default/contexts/files/file_contexts.local.bin
		mkdir /srv/mine && touch '/srv/mine/é file' /.autorelabel
		sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config
		printf '%s\n' 'collectors = request' '[request]' 'metadata_url = http://` + heatAddress + `/metadata' >>/etc/os-collect-config.conf`),
}

const xfsOnThinLVM = `
- local_loop: {name: image0, size: 4GiB}
- partitioning:
    base: image0
    label: mbr
    partitions:
      - {name: boot, flags: [boot, primary], size: 400MiB, mkfs: {type: ext4, mount: {mount_point: /boot, fstab: {}}}}
      - {name: rest, flags: [primary], size: 100%}
- lvm:
    name: lvm
    base: [rest]
    pvs: [{name: pv, base: rest}]
    vgs: [{name: vg, base: [pv]}]
    lvs:
      - {name: pool, base: vg, type: thin-pool, size: 3200MiB}
      - {name: lv_root, base: vg, type: thin, thin-pool: pool, size: 2000MiB}
      - {name: lv_var, base: vg, type: thin, thin-pool: pool, size: 1000MiB}
- mkfs: {name: fs_root, base: lv_root, type: xfs, mount: {mount_point: /, fstab: {fsck-passno: 1}}}
- mkfs: {name: fs_var, base: lv_var, type: xfs, mount: {mount_point: /var, fstab: {}}}
`

// heatAddress is where the guest finds the mock of Heat.
const heatAddress = "192.0.2.10"

const metadata = `{
	"os-collect-config": {"collectors": ["request"], "request": {"metadata_url": "http://` + heatAddress + `/metadata"}},
	"deployments": [{
		"id": "one", "name": "one", "group": "script", "options": {}, "outputs": [],
		"config": "#!/bin/sh -e\necho deployed >/etc/deployed\necho ran while $(getenforce) as $(id -Z)",
		"inputs": [{"name": "deploy_signal_id", "value": "http://` + heatAddress + `/signal"}]
	}]
}`

// mockHeat serves one deployment. It returns a guest's way to it, and the signal that comes back.
func mockHeat(t *testing.T) (network []string, signal *atomic.Value) {
	signal = new(atomic.Value)
	mux := http.NewServeMux()
	mux.HandleFunc("/metadata", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, metadata) })
	mux.HandleFunc("/signal", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		signal.Store(string(body))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return []string{
		"-netdev", fmt.Sprintf("user,id=net,restrict=on,ipv6=off,net=192.0.2.0/24,guestfwd=tcp:%s:80-cmd:socat - TCP:%s", heatAddress, server.Listener.Addr()),
		"-device", "virtio-net-pci,netdev=net,romfile=",
	}, signal
}

const awaitDeployment = `
	card=$(ls /sys/class/net | grep -v '^lo$')
	ip link set "$card" up && ip address replace 192.0.2.15/24 dev "$card"
	until ingot-agent status --json | tr -d ' \n' | grep '"state":"succeeded"' | grep -q '"signals_owed":\[\]'; do
		((SECONDS < 600)) || { journalctl --boot --unit os-collect-config --output cat && break; }
		sleep 5
	done
	stat -c '%n %C' /etc/deployed
	systemctl is-system-running --wait
	# The policy forbids LVM the pipes of its own monitor, which have the label that it prescribes.
	echo "failed: [$(systemctl --failed --no-legend --plain | grep -vE '^(lvm2-monitor|lvm-activate-vg).service ')]"
	findmnt --real -rno TARGET,SOURCE,FSTYPE
	echo "root is $(lvs --noheadings -o segtype vg/lv_root | xargs)"
	journalctl --boot --output cat --grep 'avc: +denied' | tail -n 20
`

// inspect leaves out of its verdicts the files that this boot made.
const inspect = `
	echo "mode $(getenforce)"
	echo "init is $(secon --type --pid 1)"
	echo "initramfs has $(lsinitrd /boot/initrd.img-* | grep -om 1 dracut-lib.sh)"
	echo "relabel flags: [$(find / -maxdepth 1 -name .autorelabel)]"
	stat -c '%n %C' / /var /boot/lost+found /home/someone/.ssh/authorized_keys /srv/mine/*

	booted=$(sed -n 's/^btime //p' /proc/stat)
	ours() { while read -r file; do (($(stat -c %W "$file") >= booted)) || echo "$file"; done; }
	changes() { restorecon -nRvFx / /boot /var 2>&1 | tee /run/changes | sed -E 's/^Would relabel (.*) from .*/\1/' | ours; }
	echo "to change: [$(changes)]"
	cat /run/changes
	echo "unlabelled: [$(find / /boot /var -xdev -context '*:unlabeled_t*' | ours)]"
	echo "files: $(find / /boot /var -xdev | wc -l)"

	chcon -t tmp_t /etc/issue
	echo "after a wrong label: [$(changes)]"
`

func TestDebianEnforcesFromThinLVMAndDeploys(t *testing.T) {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Set("DIB_BLOCK_DEVICE_CONFIG", xfsOnThinLVM)
	s.Set("DIB_BOOTLOADER_DEFAULT_CMDLINE", "security=selinux systemd.show_status=error")
	s.Element("policy", debianPolicy)
	s.Build("-n", "-u", "-o", "labelled", "--logfile", "selinux.log", "debian-minimal", "vm", "policy", "guest-probe")

	network, signal := mockHeat(t)
	report := guest.Machine{Image: s.Path("labelled.qcow2"), Network: network}.Run(t, awaitDeployment+inspect)
	t.Log(report, signal.Load())
	site.Contains(t, fmt.Sprint(signal.Load()), "ran while Enforcing")
	site.Contains(t, report, "mode Enforcing", "failed: []", "/etc/deployed system_u:object_r:etc_",
		"/ /dev/mapper/vg-lv_root xfs", "/var /dev/mapper/vg-lv_var xfs", "root is thin")
	site.Contains(t, report, "init is init_t", "initramfs has dracut-lib.sh", "relabel flags: []",
		"/boot/lost+found system_u:object_r:lost_found_t", "authorized_keys unconfined_u:object_r:ssh_home_t", "é file system_u:object_r:etc_t",
		"to change: []", "unlabelled: []", "after a wrong label: [/etc/issue]")
}
