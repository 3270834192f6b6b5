# shellcheck shell=bash disable=SC2016,SC2154
# The rpms of the Fedora imitation. They hold the files of Debian's packages,
# moved to where Fedora has them. Their scriptlets behave as Fedora's do, and
# under rpm 6 one that fails ends the transaction.

# Only the kernel in the updates is real, so only an upgraded image boots.
readonly old_kernel=6.0.0-1.fc45.x86_64 payload=$work/payload

merge_sbin() {
    [[ -d $1/usr/sbin ]] || return 0
    mkdir -p "$1/usr/bin"
    find "$1/usr/sbin" -mindepth 1 -maxdepth 1 -exec mv --no-clobber -t "$1/usr/bin" {} + || true
    rm -r "$1/usr/sbin"
}

# offer REPOSITORY NAME VERSION HEADERS SECTIONS FILL... offers an rpm of what
# the command FILL puts in $payload.
offer() {
    local dir
    dir=$(rpm_folder "${@:2}")
    if [[ ! -d $dir ]]; then
        rm -rf "$payload" && mkdir "$payload"
        "${@:6}"
        build_rpms "$dir" <<SPEC
Name: $2
Version: $3
$4
%description
%install
mkdir -p %buildroot && cp -a '$payload/.' %buildroot
%files
$(find "$payload" -mindepth 1 \( ! -type d -o -empty \) -printf '"/%P"\n')
$5
SPEC
    fi
    ln -f "$dir"/*.rpm "$1"
}

# debian_files PACKAGES [PATTERN] unpacks Debian packages, with the dependencies
# that the cloud image lacks. PATTERN keeps only some of them.
debian_files() {
    local deb packages
    read -ra packages <<<"$1"
    ((${#packages[@]})) || return 0
    rm -rf "$work/debs"
    download "$keep/sid.status" "$work/debs" "${packages[@]}"
    for deb in "$work"/debs/${2:-*}; do dpkg-deb --extract "$deb" "$payload"; done
    merge_sbin "$payload"
    rm -rf "$payload"/{etc/{init.d,kernel},usr/share/{bug,doc,info,lintian,locale,man}}
}

# test_files DEBIAN_PACKAGES SCRIPT
test_files() {
    debian_files "$1"
    (cd "$payload" && bash -ec "$2")
}

hollow_kernel() {
    mkdir -p "$payload/usr/lib/modules/$1"
    echo 'no kernel' >"$payload/usr/lib/modules/$1/vmlinuz"
    touch "$payload/usr/lib/modules/$1"/modules.{builtin,order}
}

real_kernel() {
    debian_files linux-image-cloud-amd64 'linux-*-*+deb*'
    # Debian's links to the files in /usr.
    rm -rf "${payload:?}/boot"
    sha512sum "$payload"/usr/lib/modules/*/vmlinuz >"$work/hmac"
    mv "$work/hmac" "$(echo "$payload"/usr/lib/modules/*)/.vmlinuz.hmac"
}

# offer_kernel REPOSITORY VERSION FILL...
offer_kernel() {
    local version="%(ls $payload/usr/lib/modules)"
    offer "$1" kernel-core "$2" $'Provides: installonlypkg(kernel)\nRequires: dracut\n'"%global kernel $version" '
%ghost /boot/initramfs-%kernel.img
%ghost /boot/vmlinuz-%kernel
%posttrans
depmod -a %kernel
kernel-install add %kernel /lib/modules/%kernel/vmlinuz
%preun
kernel-install remove %kernel' "${@:3}"
    offer "$1" kernel "$2" "Provides: installonlypkg(kernel)"$'\n'"Requires: kernel-core = $2" '' true
    # Added to a kernel that is already in /boot, the modules renew its initramfs.
    offer "$1" kernel-modules "$2" "Provides: installonlypkg(kernel-module)"$'\n'"Requires: kernel-core = $2" '
%posttrans
version=$(rpm -ql kernel-core-%version | sed -n "s,^/boot/vmlinuz-,,p")
[ ! -f "/boot/initramfs-$version.img" ] || dracut -f --kver "$version" "/boot/initramfs-$version.img"' true
}

offer_kernels() {
    offer_kernel "$releases" 1 hollow_kernel "$old_kernel"
    offer_kernel "$updates" 2 real_kernel
}

grub_tools() {
    local old
    debian_files grub2-common
    for old in "$payload"/usr/bin/grub-*; do mv "$old" "${old%/*}/grub2-${old##*/grub-}"; done
    sed -i -E 's/grub-(editenv|probe|file|mkrelpath|script-check)/grub2-\1/' "$payload"/usr/{bin/grub2-mkconfig,share/grub/grub-mkconfig_lib}
    rm -r "$payload"/{usr/bin/update-grub,etc/grub.d/{05,[!0]}*,usr/lib/systemd}
    install -m 755 "${0%/*}/fedora-menu" "$payload/etc/grub.d/10_linux"
    install -D -m 755 "${0%/*}/fedora-kernel-plugin" "$payload/usr/lib/kernel/install.d/60-grub.install"
}

# Fedora's GRUB for UEFI is one file, without loadable modules.
grub_for_uefi() {
    debian_files grub-efi-amd64-bin 'grub-efi-amd64-bin_*'
    mv "$payload/usr/lib/grub" "$payload/usr/lib/grub-parts"
}

shim() {
    debian_files shim-unsigned
    mkdir -p "$payload/usr/lib/efi/shim/1/EFI/fedora"
    mv "$payload"/usr/lib/shim/{shim,mm}x64.efi "$payload/usr/lib/efi/shim/1/EFI/fedora"
    rm -r "$payload/usr/lib/shim"
}

# offer_grub REPOSITORY VERSION
offer_grub() {
    offer "$1" grub2-tools "$2" '' '
%posttrans
mkdir -p /boot/grub2
[ -f /boot/grub2/grub.cfg ] || grub2-mkconfig -o /boot/grub2/grub.cfg || :' grub_tools
    offer "$1" grub2-pc "$2" "Requires: grub2-tools = $2" '
%posttrans
[ -d /sys/firmware/efi ] || grub2-probe --target=device /boot || :' debian_files grub-pc-bin 'grub-pc-bin_*'
    offer "$1" grub2-efi-x64 "$2" "Requires: grub2-tools = $2"$'\nRequires(post): grub2-tools' '
%post
mkdir -p /usr/lib/efi/grub2/1/EFI/fedora
grub2-mkimage -d /usr/lib/grub-parts/x86_64-efi -O x86_64-efi -p /EFI/fedora -o /usr/lib/efi/grub2/1/EFI/fedora/grubx64.efi \
    all_video blsuki btrfs configfile echo ext2 fat gzio linux loadenv lvm normal part_gpt part_msdos search serial test xfs
%posttrans
cp -R /usr/lib/efi/grub2/1/EFI /boot/efi || :' grub_for_uefi
}

offer_boot_loader() {
    offer_grub "$releases" 1
    offer_grub "$updates" 2
    offer "$releases" shim-x64 1 '' '' shim
}
