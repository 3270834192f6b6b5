# shellcheck shell=bash
export DISTRO_NAME=debian
export DIB_RELEASE=${DIB_RELEASE:-stable}
export DIB_INIT_SYSTEM=systemd
export EFI_BOOT_DIR=EFI/debian
export DIB_DEBIAN_COMPONENTS=${DIB_DEBIAN_COMPONENTS:-main}
export DIB_DEBIAN_COMPONENTS_WS=${DIB_DEBIAN_COMPONENTS//,/ }

# root.d asks the host, and leaves the answer for the phases in the image.
_debian_hooks=${BASH_SOURCE[0]%/*}/..
_debian_unplaced=$DIB_RELEASE
[[ ! ${DIB_DEBIAN_DISTRIBUTION_MIRROR:-}${DIB_DISTRIBUTION_MIRROR:-} ]] || _debian_unplaced=''
[[ -e $_debian_hooks/debian-mirrors ]] || "$_debian_hooks/find-debian-mirrors" "$_debian_unplaced" >"$_debian_hooks/debian-mirrors"
mapfile -t _debian_mirrors <"$_debian_hooks/debian-mirrors"
export DIB_DISTRIBUTION_MIRROR=${DIB_DEBIAN_DISTRIBUTION_MIRROR:-${DIB_DISTRIBUTION_MIRROR:-${_debian_mirrors[0]}}}
DIB_DEBIAN_SECURITY_MIRROR=${DIB_DEBIAN_SECURITY_MIRROR:-${_debian_mirrors[1]}}
if [[ ! $DIB_DISTRIBUTION_MIRROR ]]; then
    echo "This host knows no Debian mirror; set DIB_DISTRIBUTION_MIRROR and DIB_DEBIAN_SECURITY_MIRROR" >&2
    exit 1
fi

_debian_sources="default:deb $DIB_DISTRIBUTION_MIRROR $DIB_RELEASE $DIB_DEBIAN_COMPONENTS_WS"
if [[ ! $DIB_RELEASE =~ ^(testing|unstable|sid)$ ]]; then
    _debian_sources+=$'\n'"updates:deb $DIB_DISTRIBUTION_MIRROR $DIB_RELEASE-updates $DIB_DEBIAN_COMPONENTS_WS"
    # Wrappers written for older releases pass the whole suffix as the subpath.
    _debian_subpath=${DIB_DEBIAN_SECURITY_SUBPATH:-}
    [[ ! $DIB_DEBIAN_SECURITY_MIRROR ]] ||
        _debian_sources+=$'\n'"security:deb $DIB_DEBIAN_SECURITY_MIRROR $DIB_RELEASE-security${_debian_subpath#-security} $DIB_DEBIAN_COMPONENTS_WS"
fi
if [[ ! ${DIB_APT_SOURCES_CONF:-} ]]; then
    INGOT_BOOTSTRAP_SOURCES=${_debian_sources//default:deb/deb}
    INGOT_BOOTSTRAP_SOURCES=${INGOT_BOOTSTRAP_SOURCES//updates:deb/deb}
    export INGOT_BOOTSTRAP_SOURCES=${INGOT_BOOTSTRAP_SOURCES//security:deb/deb}
fi
export DIB_APT_SOURCES_CONF=${DIB_APT_SOURCES_CONF:-$_debian_sources}
