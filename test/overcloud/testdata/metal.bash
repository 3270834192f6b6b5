# shellcheck shell=bash
# What a machine shows of its deployment by Ironic.

echo "$(hostname) booted by $([[ -d /sys/firmware/efi ]] && echo uefi || echo bios)"
grep -o 'datasource": "DataSource[A-Za-z]*' /run/cloud-init/result.json | tr -d '"'
mount -o ro LABEL=config-2 /mnt && grep -q "$(hostname)" /mnt/openstack/latest/meta_data.json && echo 'config drive: intact'
(($(df --output=size -B 1M / | tail -n 1) > 6144)) && echo 'root: over 6 GiB'
lsblk
