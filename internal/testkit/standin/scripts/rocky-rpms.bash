# shellcheck shell=bash disable=SC2016,SC2154
# The rpms of the Rocky Linux imitation. One that has content carries Debian
# packages, installs them in its scriptlet, and moves their files to where EL has them.

# offer NAME VERSION HEADERS SCRIPT DEBIAN_PACKAGE... puts an rpm in the repository.
offer() {
    local name=$1 version=$2 headers=$3 script=$4 debs=$work/debs dir
    dir=$(rpm_folder "$@")
    if [[ ! -d $dir ]]; then
        rm -rf "$debs" && mkdir "$debs"
        (($# == 4)) || download "$keep/rocky.status" "$debs" "${@:5}"
        build_rpms "$dir" <<SPEC
Name: $name
Version: $version
$headers
%description
%install
mkdir -p %buildroot/var/lib/stand-in && cp -r '$debs' %buildroot/var/lib/stand-in/$name-$version
%post
set -e
install-carried-debs /var/lib/stand-in/$name-$version
${script//%/%%}
%files
/var/lib/stand-in/$name-$version
SPEC
    fi
    ln -f "$dir"/*.rpm "$repository"
}

offer_curl() {
    offer curl-minimal 1 $'Provides: curl\nConflicts: curl' ''
    offer curl 1 '' ''
}

offer_system() {
    offer systemd 1 '' '' systemd-sysv udev dbus iproute2
    offer dracut 1 'Requires(post): systemd' 'echo compress=zstd >/etc/dracut.conf.d/10-fast.conf' dracut zstd systemd-sysv
    offer kernel 2 'Requires: kernel-core' ''
    offer kernel-core 2 $'Provides: installonlypkg(kernel)\nRequires(post): dracut' '
        version=$(ls /lib/modules)
        mv /boot/vmlinuz-$version /lib/modules/$version/vmlinuz
        rm -f /vmlinuz* /initrd.img* /etc/kernel/post*.d/*
        kernel-install add $version /lib/modules/$version/vmlinuz' linux-image-cloud-amd64 dracut systemd-sysv
}

# As on EL, the packages for UEFI put their files on the partition itself.
offer_boot_loader() {
    offer grub2-tools 1 '' '
        for old in /usr/bin/grub-* /usr/sbin/grub-*; do mv $old ${old%/*}/grub2-${old#*/grub-}; done
        sed -i -E "s/grub-(probe|file|mkrelpath|script-check)/grub2-\1/" /usr/sbin/grub2-mkconfig /usr/share/grub/grub-mkconfig_lib
        rm -f /usr/sbin/update-grub* /etc/grub.d/[!0]* /etc/grub.d/05*
        cp /usr/share/stand-in/10_linux /etc/grub.d' grub2-common
    offer grub2-pc 1 'Requires(post): grub2-tools' '' grub-pc-bin
    offer grub2-efi-x64 1 'Requires(post): grub2-tools' '
        mkdir -p /boot/efi/EFI/rocky
        grub2-mkimage -O x86_64-efi -p /EFI/rocky -o /boot/efi/EFI/rocky/grubx64.efi \
            all_video btrfs configfile echo ext2 fat gzio linux loadenv normal part_gpt part_msdos search serial test xfs
        rm -r /usr/lib/grub/x86_64-efi' grub-efi-amd64-bin
    offer shim-x64 1 '' '
        mkdir -p /boot/efi/EFI/rocky
        mv /usr/lib/shim/shimx64.efi /usr/lib/shim/mmx64.efi /boot/efi/EFI/rocky' shim-unsigned
}
