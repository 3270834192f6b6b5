# shellcheck shell=bash
# shellcheck disable=SC2154 # ubuntu-common sets these
# Upstream's name for the list is a URL; it has to be in the image's folder.
_ubuntu_sums=${SHA256SUMS:-SHA256SUMS}
export DIB_CLOUD_IMAGE_SUMS=${DIB_CLOUD_IMAGE_SUMS-${_ubuntu_sums##*/}}
if [[ ! ${DIB_CLOUD_IMAGES:-} || $DIB_CLOUD_IMAGES == "$_ubuntu_site"/* ]]; then
    # A site's own folder may hold images and sums that Canonical has not signed.
    [[ ! $DIB_CLOUD_IMAGE_SUMS ]] || export DIB_CLOUD_IMAGE_KEYRING=${DIB_CLOUD_IMAGE_KEYRING-$TMP_HOOKS_PATH/ubuntu-cloudimage-keyring.gpg}
fi
[[ ${DIB_CLOUD_IMAGES:-}${BASE_IMAGE_FILE:-} ]] || export INGOT_CLOUD_IMAGE_SOURCES=$_ubuntu_released_image
export DIB_CLOUD_IMAGES=${DIB_CLOUD_IMAGES:-$_ubuntu_images} BASE_IMAGE_FILE=${BASE_IMAGE_FILE:-$_ubuntu_image}
