# shellcheck shell=bash
export DISTRO_NAME=almalinux
export DIB_RELEASE=${DIB_RELEASE:-10}
# shellcheck source=SCRIPTDIR/../../rpm-distro/rpm-distributions.bash
source "${BASH_SOURCE[0]%/*}/../rpm-distributions.bash"
rpm_distribution container
