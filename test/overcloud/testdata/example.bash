# shellcheck shell=bash
# A node of examples/overcloud, from its first boot to the end of a stack update.

steps() { (($(grep -cs . /var/log/overcloud-steps.log) + 0 >= $1)) 2>/dev/null; }
reported() { ! ingot-agent status --json | grep -q '"running"' && deployed "$(deployments succeeded)"; }

for count in 1 3 4 6; do
    await "$count steps" steps "$count"
    # The other node waits for this one's later steps, so it is still there.
    if ((count == 3)); then
        for name in cloud-controller-0 cloud-compute-0; do busybox ping -c 1 -w 60 "$name"; done
    fi
done
await 'the last signal' reported
cat /etc/motd /var/log/overcloud-steps.log
echo "admin password: $(grep -oP '"admin_password": "\K\w+' /etc/puppet/hieradata/passwords.json)"
