# shellcheck shell=bash
export DIB_DEPLOY_RAMDISK_COMPRESS=${DIB_DEPLOY_RAMDISK_COMPRESS:-zstd -T0 -9}

if [[ ${DISTRO_NAME:-} == debian && ${DIB_RELEASE:-} =~ ^(bullseye|bookworm)$ ]]; then
    echo "Debian $DIB_RELEASE has no ironic-python-agent; build the ramdisk with DIB_RELEASE=trixie, whatever the images that it deploys" >&2
    exit 1
fi
