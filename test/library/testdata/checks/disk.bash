# shellcheck shell=bash
# Runs in a whole disk with 4096-byte sectors, booted by UEFI.

check:block-device-efi-4k() {
    [[ $(lsblk --noheadings --output LOG-SEC,PARTLABEL "$(findmnt --noheadings --output SOURCE /)") == *'4096 root' ]]
    [[ $(findmnt --noheadings --output FSTYPE /boot/efi) == vfat ]]
}

check:bootloader() { grep 'BOOT_IMAGE=.* console=ttyS0,115200' /proc/cmdline; }

check:dracut-regenerate() {
    journalctl --boot | grep 'dracut: '
    lsinitrd --mod "/boot/initrd.img-$(uname -r)" | grep -x lvm
    lsinitrd "/boot/initrd.img-$(uname -r)" | grep from-dracut-conf
}

check:regenerates-boot() {
    grep from-update-grub /proc/cmdline
    grep from-update-initramfs /srv/initramfs-tools-list
    grep from-dracut-command /srv/dracut-list
}

check:select-boot-kernel-initrd() { [[ $(</srv/selected) == "vmlinuz-$(uname -r):initrd.img-$(uname -r)" ]]; }

check:vm() {
    # The firmware found a boot loader on the disk, whose root is a partition that fstab names.
    local root label
    root=$(findmnt --noheadings --output SOURCE /)
    label=$(blkid --match-tag LABEL --output value "$root")
    [[ $(lsblk --noheadings --output TYPE "$root") == part ]]
    grep -E "^LABEL=${label}[[:space:]]+/[[:space:]]" /etc/fstab
    [[ $(</proc/cmdline) == "BOOT_IMAGE=/boot/vmlinuz-$(uname -r) "* ]]
}
