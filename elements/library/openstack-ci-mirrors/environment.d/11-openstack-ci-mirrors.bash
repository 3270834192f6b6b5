# shellcheck shell=bash disable=SC1090
# Chooses the mirrors of the OpenDev CI node that runs the build. The image
# reads the copy that root.d leaves beside the hooks.
_ci_mirrors=/etc/ci/mirror_info.sh
[[ ${BASH_SOURCE[0]} != /tmp/in_target.d/* ]] || _ci_mirrors=/tmp/in_target.d/mirror_info.sh
[[ -f $_ci_mirrors ]] || return 0
source "$_ci_mirrors"

case ${DISTRO_NAME:-}:$INGOT_ARCH:${DIB_RELEASE:-} in
    debian:*) _ci_mirror=${NODEPOOL_DEBIAN_MIRROR:-} ;;
    ubuntu:amd64:*) _ci_mirror=${NODEPOOL_UBUNTU_MIRROR:-} ;;
    ubuntu:*) _ci_mirror=${NODEPOOL_UBUNTU_PORTS_MIRROR:-} ;;
    centos:*:9-stream)
        _ci_mirror=${NODEPOOL_CENTOS_MIRROR:-}
        export DIB_EPEL_MIRROR=${NODEPOOL_EPEL_MIRROR:-}
        ;;
    *) _ci_mirror='' ;;
esac
[[ $_ci_mirror ]] || return 0

# The distribution's element has derived its sources from another mirror by now.
for _ci_sources in DIB_APT_SOURCES_CONF INGOT_BOOTSTRAP_SOURCES; do
    [[ ! ${!_ci_sources:-} ]] || export "$_ci_sources=${!_ci_sources//" $DIB_DISTRIBUTION_MIRROR "/" $_ci_mirror "}"
done
export DIB_DISTRIBUTION_MIRROR=$_ci_mirror INGOT_OWN_MIRROR=1
if [[ $DISTRO_NAME != centos ]]; then
    # OpenDev's apt mirrors are not signed.
    export DIB_DEBOOTSTRAP_EXTRA_ARGS="${DIB_DEBOOTSTRAP_EXTRA_ARGS:-} --no-check-gpg"
    export DIB_DISTRIBUTION_MIRROR_UBUNTU_IGNORE='(universe|multiverse)' DIB_DISTRIBUTION_MIRROR_UBUNTU_INSECURE=1
elif [[ -d ${DIB_OS_CI_YUM_REPOS:-} ]]; then
    export DIB_YUM_MINIMAL_BOOTSTRAP_REPOS=$DIB_OS_CI_YUM_REPOS/centos-minimal/$DIB_RELEASE/yum.repos.d
fi
