# shellcheck shell=bash disable=SC2034,SC2154
# Makes signed rpms for the imitations of Fedora and Rocky Linux.

# Names that the built-in elements ask for and that a boot does not need.
readonly hollow_names='audit btrfs-progs ca-certificates cloud-init cloud-utils-growpart dkms dnf-plugins-core
    dracut-config-generic e2fsprogs efibootmgr findutils gettext git-core glibc-langpack-en grubby hostname iproute
    iscsi-initiator-utils lsof man-pages NetworkManager NetworkManager-config-server openssh-server openssl passwd
    policycoreutils-python-utils python3 python3-libselinux python3-policycoreutils python3-pyOpenSSL redhat-rpm-config
    rng-tools rsync selinux-policy selinux-policy-targeted sudo systemd-udev tar tcpdump traceroute util-linux
    vim-minimal which xfsprogs'

put() { install -D -m "${2:-644}" /dev/stdin "$root$1"; }

# rpm_folder TEXT... names the folder that keeps the rpms made from these inputs.
rpm_folder() { echo "$keep/rpms/$(printf '%s\0' "$@" | sha256sum | cut -c-16)"; }

# build_rpms DIR signs what the spec on standard input makes, and leaves it in DIR.
build_rpms() {
    { printf '%s\n' 'Release: 1' 'Summary: Stand-in' 'License: none' 'BuildArch: noarch' 'AutoReqProv: no' && cat; } >"$work/spec"
    rm -rf "$work/rpms"
    rpmbuild -bb --quiet -D "_rpmdir $work/rpms" -D '_binary_payload w.ufdio' -D '__os_install_post %nil' \
        -D '_binaries_in_noarch_packages_terminate_build 0' -D '_build_id_links none' "$work/spec"
    rpmsign --addsign -D '_gpg_name Stand-in' -D '__gpg /usr/bin/gpg' "$work"/rpms/noarch/*.rpm >/dev/null
    rm -rf "$1.new" && mkdir -p "${1%/*}" && cp -r "$work/rpms/noarch" "$1.new" && mv "$1.new" "$1"
}

# offer_hollow REPOSITORY RELEASE_PACKAGE NAME... offers rpms without files.
offer_hollow() {
    local name dir
    dir=$(rpm_folder "${@:2}")
    [[ -d $dir ]] || {
        printf '%s\n' "Name: $2" "Version: $release" "Provides: /bin/sh system-release(releasever) = $release" %description %files
        for name in "${@:3}"; do
            printf '%s\n' "%package -n $name" 'Summary: Stand-in' 'Version: 1' "%description -n $name" "%files -n $name"
        done
    } | build_rpms "$dir"
    ln -f "$dir"/*.rpm "$1"
}

# write_index REPOSITORY [OPTION...] gives the same index for the same rpms.
write_index() { createrepo_c --quiet --no-database --revision 1 --set-timestamp-to-revision "$@"; }
