# shellcheck shell=bash
# Sourced by each script. They run as root of a user namespace, in the folder
# that keeps their results, and make only what is not there yet.
set -euo pipefail
export LC_ALL=C PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive
umask 022

readonly suite=${suite:-bookworm} keep=$PWD work=$PWD/work root=$PWD/work/root
export HOME=$work TMPDIR=$work GNUPGHOME=$keep/gnupg GPG_TTY=/dev/null

# In memory, so that no file of a subordinate id outlives the script.
mkdir -p "$work"
mount -t tmpfs -o mode=755 tmpfs "$work"

if [[ ! -e key.asc ]]; then
    rm -rf "$GNUPGHOME" && mkdir -m 700 "$GNUPGHOME"
    gpg --batch --quiet --passphrase '' --quick-generate-key Stand-in rsa2048 sign never
    gpg --export --armor >key.new && mv key.new key.asc
fi

debian_source() { echo "deb [check-valid-until=no signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $DEBIAN_MIRROR $suite main"; }

# need_debian makes debian.tar, a minimal Debian system.
need_debian() {
    [[ ! -e debian.tar ]] || return 0
    mmdebstrap --quiet --mode=unshare --variant=apt --skip=check/empty "$suite" "$work/debian" "$(debian_source)"
    rm -rf "$work"/debian/{dev/*,etc/apt/sources.list,etc/hostname,usr/share/{doc,info,locale,man}/*}
    : >"$work/debian/etc/resolv.conf"
    printf 'path-exclude=/usr/share/%s/*\n' doc locale >"$work/debian/etc/dpkg/dpkg.cfg.d/small"
    pack "$work/debian" debian.tar
}

pack() { tar -C "$1" --numeric-owner --xattrs -cf "$2.new" . && mv "$2.new" "$2"; }

# unpack TAR starts a new $root.
unpack() {
    rm -rf "$root" && mkdir "$root"
    tar -C "$root" --numeric-owner --xattrs --xattrs-include='*' -xf "$1"
}

# inside COMMAND... runs in $root.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount bash -ec 'for dir in dev proc sys; do mount --rbind "/$dir" "$0/$dir"; done
        exec env -u TMPDIR HOME=/root chroot "$0" "$@"' "$root" "$@"
}

# download STATUS DIR PACKAGE... fetches what a system with that dpkg status
# lacks to have the Debian packages.
download() {
    local status=$1 dir=$2 apt=$keep/apt
    mkdir -p "$dir/partial" "$apt/lists/partial" "$apt/none"
    debian_source >"$apt/sources.list"
    local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/none" -o "Dir::Etc::PreferencesParts=$apt/none"
        -o "Dir::State=$apt" -o "Dir::State::status=$status" -o "Dir::Cache=$work" -o Dir::Cache::pkgcache=pkgcache.bin
        -o "Dir::Cache::Archives=$dir" -o APT::Sandbox::User=root -o APT::Install-Recommends=0 -o Acquire::Languages=none)
    if [[ ! -e $work/updated ]]; then
        apt-get "${options[@]}" update --error-on=any
        touch "$work/updated"
    fi
    apt-get "${options[@]}" install --download-only "${@:3}"
    rm -rf "$dir/partial" "$dir/lock"
}

# add PACKAGE... installs Debian packages in $root.
add() {
    download "$root/var/lib/dpkg/status" "$root/debs" "$@"
    inside sh -c 'INITRD=No apt-get -qq -o APT::Sandbox::User=root install /debs/*.deb >/dev/null && rm -r /debs'
}
