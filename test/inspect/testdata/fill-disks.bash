# shellcheck shell=bash
# Runs in a guest. It fills two disks with the real tools, and lists them.
set -euo pipefail
export LC_ALL=C
old=$(readlink -f /dev/disk/by-id/virtio-old) new=$(readlink -f /dev/disk/by-id/virtio-new)
mkdir /old /new

attach() { mkdir -p "$2" && mount "$@"; }

prepare() {
    printf 'label: gpt\n,40M,U\n,200M\n,,V\n' | sfdisk -q "$old"
    printf ',40M,ef\n,,5\n,320M\n,\n' | sfdisk -q "$new"
    udevadm settle
    vgcreate my-vg "${old}3"
    # The linear volume gets two segments, with the pool between them.
    lvcreate -y -n var -L 160M my-vg
    lvcreate -y -L 300M -T my-vg/pool
    lvextend -L +160M my-vg/var
    lvcreate -y -n root -V 1G -T my-vg/pool
    lvcreate -y -n home -V 1G -T my-vg/pool
    mkfs.vfat -n OLD "${old}1"
    mkfs.btrfs -L srv "${old}2"
    mkfs.ext4 /dev/my-vg/root
    mkfs.xfs /dev/my-vg/var
    mkfs.xfs /dev/my-vg/home
    attach /dev/my-vg/root /old
    attach /dev/my-vg/var /old/var
    attach /dev/my-vg/home /old/home
    attach "${old}1" /old/boot/efi -o umask=022,fmask=133
    attach "${old}2" /old/srv
    btrfs subvolume create /old/srv/sub
    umount /old/srv
    attach "${old}2" /old/srv -o subvol=sub,compress=zstd

    mkfs.vfat -n NEW "${new}1"
    mkfs.xfs "${new}5"
    mkfs.ext3 "${new}6"
    attach "${new}5" /new
    attach "${new}6" /new/var
    attach "${new}1" /new/boot/efi -o umask=022,fmask=133
    rmdir /old/lost+found /new/var/lost+found
}

fill() {
    cp -a /etc /old/
    cp -a /usr/share/common-licenses /usr/bin/bash /old/srv/
    cp -a /usr/share/common-licenses /usr/bin/dpkg /old/var/
    cp /usr/bin/bash '/old/boot/efi/A Long Name.efi'
    # Chunks of two thin volumes alternate, and fill more than one node of the pool's tree.
    for i in {1..6}; do
        head -c 4M /dev/urandom >>/old/noise && sync -f /old/noise
        echo "$i" | dd of=/old/home/holes bs=1M seek="$i" status=none && sync -f /old/home
    done
    ln /old/noise /old/same-noise
    mknod /old/home/device c 1 5
    printf '%s\n' '/dev/mapper/my--vg-root / ext4' '/dev/my-vg/var /var xfs' 'LABEL=srv /srv btrfs subvol=sub' \
        "UUID=$(blkid -o value -s UUID /dev/my-vg/home) /home xfs" 'LABEL=OLD /boot/efi vfat' >/old/etc/fstab
    # After a snapshot, what is written goes to new chunks.
    lvcreate -y -s -n earlier my-vg/root
    echo changed | dd of=/old/noise bs=1 seek=100000 conv=notrunc status=none

    cp -a /old/{etc,home,srv,var,noise,same-noise} /new/
    cp /old/boot/efi/* /new/boot/efi/
    printf '%s\n' '/dev/vda5 / xfs' "PARTUUID=$(blkid -o value -s PARTUUID "${new}6") /var ext3" 'LABEL=NEW /boot/efi vfat' >/new/etc/fstab
    echo x | dd of=/new/srv/bash bs=1 seek=500000 conv=notrunc status=none
    chmod 600 /new/var/dpkg
    chown 7 /new/etc/passwd
    rm /new/home/holes
    echo new >/new/boot/efi/added
}

list() (
    cd "$1"
    echo "== $1"
    find . -mindepth 1 \( -type f -printf '/%P\t%y %m %U %G %s\n' \) -o -printf '/%P\t%y %m %U %G 0%l\n'
    echo "== $1"
    find . -type f -exec sha256sum {} +
)

exec 3>&1
trap 'cat /tmp/log >&3' ERR
set -E
prepare >/tmp/log 2>&1
fill >/tmp/log 2>&1
list /old
list /new
umount -R /old /new
vgchange -an my-vg >/tmp/log 2>&1
sync
