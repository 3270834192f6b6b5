# shellcheck shell=bash
export DISTRO_NAME=centos
export DIB_RELEASE=${DIB_RELEASE:-10-stream}
# shellcheck source=SCRIPTDIR/../../rpm-distro/rpm-distributions.bash
source "${BASH_SOURCE[0]%/*}/../rpm-distributions.bash"
rpm_distribution minimal
