# shellcheck shell=bash disable=SC2016
# Runs in a partition image, booted with the kernel and initramfs beside it.
# The test element uses-helpers leaves its traces in /srv.

check:apt-conf() { apt-config dump | grep -x 'Acquire::Retries "7";'; }
check:apt-preferences() { [[ $(dpkg-query --show pinned) == $'pinned\t1' ]]; }
check:apt-sources() { installed pinned; }

check:autoupdates() {
    systemctl is-enabled unattended-upgrades
    apt-config dump | grep -x 'APT::Periodic::Unattended-Upgrade "1";'
    apt-config dump | grep -x 'Unattended-Upgrade::Mail "operator";'
}

check:baremetal() {
    [[ $(findmnt --noheadings --output SOURCE /) == /dev/vd? ]]
    test -d "/lib/modules/$(uname -r)"
}

check:base() { installed open-iscsi; }

check:cache-url() {
    cache-url file:///etc/os-release /run/copy
    cmp /etc/os-release /run/copy
}

check:cleanup-kernel-initrd() {
    [[ $(echo /boot/vmlinuz-* /boot/initrd.img-*) == "/boot/vmlinuz-$(uname -r) /boot/initrd.img-$(uname -r)" ]]
}

check:clear-interfaces() { not test -e /etc/network/interfaces.d/eth1; }
check:cloud-init() { cloud-init status | grep 'status: done'; }
check:cloud-init-datasources() { grep -F 'datasource_list: [ NoCloud, None ]' /run/cloud-init/cloud.cfg; }

check:cloud-init-disable-resizefs() {
    grep 'Running module ssh ' /var/log/cloud-init.log
    not grep -E 'Running module (growpart|resizefs)' /var/log/cloud-init.log
}

check:cloud-init-growpart() {
    command -v growpart
    python3 -c 'import sys, yaml; assert yaml.safe_load(sys.stdin)["growpart"]["devices"] == ["/dev/sda3", "/"]' \
        </etc/cloud/cloud.cfg.d/55-growpart.cfg
}

check:cloud-init-nocloud() { grep -F 'DataSourceNoCloud [seed=/var/lib/cloud/seed/nocloud]' /run/cloud-init/result.json; }
check:debian() { installed netplan.io && id debian; }
check:debian-minimal() { grep bookworm-updates /etc/apt/sources.list.d/updates.list && installed linux-image-amd64; }
check:devuser() { [[ $(sudo -u devuser sudo -n id -u) == 0 ]]; }

check:dhcp-all-interfaces() {
    # cloud-init has taken the first card.
    systemctl start dhcp-interface@enp0s21
    ip -4 -brief address show enp0s21 | grep 10.0.5.15
    grep -x 'iface enp0s21 inet6 auto' /etc/network/interfaces
    systemctl is-active dhcp-interface@enp0s20 || [[ $(systemctl is-active dhcp-interface@enp0s20) == activating ]]
    grep -x 'timeout 20;' /etc/dhcp/dhclient.conf
}

check:dib-init-system() { [[ $(dib-init-system) == systemd ]] && systemctl cat growroot.service; }
check:dib-python() { grep -x 3 /srv/python-version && not test -L /usr/local/bin/dib-python; }
check:disable-nouveau() { modprobe --showconfig | grep -x 'blacklist nouveau'; }

check:dpkg() {
    apt-config dump | grep -x 'APT::Install-Recommends "0";'
    not test -e /usr/sbin/policy-rc.d
}

check:dynamic-login() {
    [[ $(</root/.ssh/authorized_keys) == 'ssh-ed25519 AAAAkernel a@b' ]]
    grep -F 'root:$6$salt$hash:' /etc/shadow
}

check:element-manifest() { grep -x uses-helpers /etc/dib-manifests/dib-element-manifest; }
check:enable-serial-console() { systemctl is-active serial-getty@ttyS1 && not systemctl is-active serial-getty@ttyS2; }

check:fail2ban() {
    timeout 120 bash -c 'until fail2ban-client status sshd; do sleep 2; done'
    [[ $(fail2ban-client get sshd maxretry) == 9 ]]
}

check:growroot() { (($(df --output=size / | tail -n 1) > 7000000)); }
check:ibft-interfaces() { journalctl -u init-ibft-interfaces | grep 'describes no iSCSI' && test -d /sys/module/iscsi_tcp; }
check:install-bin() { [[ $(my-command) == 'my command' ]]; }
check:install-static() { [[ $(stat -c '%U %a' /srv/static) == 'root 644' ]]; }
check:install-types() { [[ $(</srv/install-type) == source ]]; }
check:journal-to-console() { systemd-analyze cat-config systemd/journald.conf | grep -x ForwardToConsole=yes; }

check:local-config() {
    [[ $(sudo -u devuser cat ~devuser/.ssh/authorized_keys) == $'ssh-ed25519 AAAAdeveloper\nssh-ed25519 AAAAcaller' ]]
}

check:manifests() { grep DIB_DHCP_TIMEOUT /etc/dib-manifests/dib_environment; }
check:modprobe() { modprobe --showconfig | grep -x 'blacklist pcspkr'; }

check:openssh-server() {
    systemctl is-active ssh
    sshd -T | grep '^macs hmac-sha2-512-etm@openssh.com,' | grep -v sha1
}

check:package-installs() {
    installed ed
    grep 'Hello, world' /srv/built-with-hello
    not installed hello
    not installed sl
}

check:pkg-map() { installed tree; }
check:runtime-ssh-host-keys() { test /etc/ssh/ssh_host_ed25519_key -nt /etc/dib-manifests/dib_arguments; }
check:source-repositories() { grep -x cloned /srv/code/readme && test -d /srv/code/.git; }
check:stable-interface-names() { test -d /sys/class/net/enp0s21; }
check:svc-map() { [[ $(svc-map remote-login) == ssh ]]; }
check:sysctl() { [[ $(</proc/sys/vm/swappiness) == 17 ]]; }
check:sysprep() { grep -x uninitialized /srv/machine-id-when-built && grep -xE '[0-9a-f]{32}' /etc/machine-id; }
