# shellcheck shell=bash
export DISTRO_NAME=fedora
export DIB_RELEASE=${DIB_RELEASE:-45}
# shellcheck source=SCRIPTDIR/../../rpm-distro/rpm-distributions.bash
source "${BASH_SOURCE[0]%/*}/../rpm-distributions.bash"
rpm_distribution container
