# shellcheck shell=bash
# The plan has set DISTRO_NAME and DIB_RELEASE from the image's os-release.
if [[ ! ${DISTRO_NAME:-} ]]; then
    echo "The element existing-image is for: ingot customize IMAGE -o NAME ELEMENT..." >&2
    exit 1
fi
export DIB_INIT_SYSTEM=${DIB_INIT_SYSTEM:-systemd}
export EFI_BOOT_DIR=${EFI_BOOT_DIR:-EFI/${DISTRO_NAME/#rhel/redhat}}
