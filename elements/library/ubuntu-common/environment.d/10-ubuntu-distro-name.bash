# shellcheck shell=bash
# All that is particular to Ubuntu's releases and addresses.
export DISTRO_NAME=${DISTRO_NAME:-ubuntu}
export DIB_RELEASE=${DIB_RELEASE:-resolute}
export DIB_INIT_SYSTEM=systemd
export EFI_BOOT_DIR=EFI/ubuntu
export DIB_DEBIAN_COMPONENTS=${DIB_DEBIAN_COMPONENTS:-main,universe}

case $INGOT_ARCH in
    amd64 | i386) _ubuntu_mirror=http://archive.ubuntu.com/ubuntu ;;
    *) _ubuntu_mirror=http://ports.ubuntu.com/ubuntu-ports ;;
esac
# An interim release moves to another server after nine months. root.d asks, and leaves the answer for the later phases.
if [[ ! ${DIB_DISTRIBUTION_MIRROR:-} && ! $DIB_RELEASE =~ ^(focal|jammy|noble|resolute)$ ]]; then
    _ubuntu_file=${BASH_SOURCE[0]%/*}/../ubuntu-mirror
    [[ -e $_ubuntu_file ]] ||
        ingot-tool choose-mirror "$DIB_RELEASE" "$_ubuntu_mirror" http://old-releases.ubuntu.com/ubuntu >"$_ubuntu_file"
    [[ $(<"$_ubuntu_file") == "$_ubuntu_mirror" ]] || DIB_DISTRIBUTION_MIRROR=$(<"$_ubuntu_file")
fi
export INGOT_OWN_MIRROR=${DIB_DISTRIBUTION_MIRROR:+1}
export DIB_DISTRIBUTION_MIRROR=${DIB_DISTRIBUTION_MIRROR:-$_ubuntu_mirror}

# The element ubuntu reads these. The daily images of a release go when its support ends, and the released one stays.
_ubuntu_site=https://cloud-images.ubuntu.com
# shellcheck disable=SC2034
_ubuntu_images=$_ubuntu_site/$DIB_RELEASE/current _ubuntu_image=$DIB_RELEASE-server-cloudimg-$INGOT_ARCH.squashfs \
    _ubuntu_released_image="$_ubuntu_site/releases/$DIB_RELEASE/release#ubuntu-*-server-cloudimg-$INGOT_ARCH.squashfs"
