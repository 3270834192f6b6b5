# shellcheck shell=bash disable=SC2016
# All that differs between the distributions of Red Hat's family.

# find_fedora_key prints the file of the release's key. A host may have one that is newer than Ingot.
find_fedora_key() {
    local file
    for file in "${BASH_SOURCE[0]%/*}/rpm-keys/fedora-$DIB_RELEASE.asc" \
        {/usr/share/distribution-gpg-keys/fedora,/etc/pki/rpm-gpg}/"RPM-GPG-KEY-fedora-$DIB_RELEASE-primary"; do
        [[ ! -f $file ]] || break
    done
    echo "$file"
}

# rpm_distribution KIND exports the settings for DISTRO_NAME and DIB_RELEASE, which
# each element sets itself so that a plan can read them. KIND is cloud, container or minimal.
rpm_distribution() {
    local kind=$1 vendor=$DISTRO_NAME arch=${INGOT_ARCH/amd64/x86_64} major container='' origin='' fallbacks='' group='' key=''
    local images='' other_images='' file='' sums='' signed=''
    arch=${arch/arm64/aarch64} && arch=${arch/ppc64el/ppc64le}
    case $DISTRO_NAME in
        fedora)
            # The first leads to a volunteer's mirror. A release moves to the last when it ends.
            images=https://download.fedoraproject.org/pub/fedora/linux/releases/$DIB_RELEASE/Cloud/$arch/images
            fallbacks='https://dl.fedoraproject.org/pub/fedora/linux https://archives.fedoraproject.org/pub/archive/fedora/linux'
            other_images="${fallbacks% *}/${images#*/linux/} ${fallbacks#* }/${images#*/linux/}"
            case $DIB_RELEASE in
                [23]?) file="Fedora-Cloud-Base-$DIB_RELEASE-*.$arch.qcow2" ;;
                40) file="Fedora-Cloud-Base-Generic.$arch-40-*.qcow2" ;;
                *) file="Fedora-Cloud-Base-Generic-$DIB_RELEASE-*.$arch.qcow2" ;;
            esac
            sums='Fedora-Cloud-*-CHECKSUM' signed=1
            container=registry.fedoraproject.org/fedora:$DIB_RELEASE
            origin='download\.(example|fedoraproject\.org)/pub/fedora/linux'
            ;;
        centos)
            major=${DIB_RELEASE%-stream}
            images=https://cloud.centos.org/centos/$major-stream/$arch/images
            file=CentOS-Stream-${DIB_FLAVOR:-GenericCloud}-$major-latest.$arch.qcow2
            sums='{file}.SHA256SUM CHECKSUM'
            container=quay.io/centos/centos:stream$major
            origin='mirror\.stream\.centos\.org'
            fallbacks='https://mirror.stream.centos.org https://vault.centos.org'
            key=centos.asc
            ;;
        rocky)
            container=quay.io/rockylinux/rockylinux:$DIB_RELEASE
            origin='dl\.rockylinux\.org/\$contentdir'
            fallbacks='https://dl.rockylinux.org/$contentdir https://dl.rockylinux.org/vault/rocky'
            group=@minimal-environment
            ;;
        almalinux)
            container=quay.io/almalinuxorg/almalinux:$DIB_RELEASE
            origin='repo\.almalinux\.org/almalinux'
            fallbacks='https://repo.almalinux.org/almalinux https://vault.almalinux.org'
            group=@minimal-environment
            ;;
        rhel) vendor=redhat ;;
    esac
    export EFI_BOOT_DIR=EFI/$vendor YUM=dnf INGOT_MIRROR_ORIGIN=$origin
    export INGOT_VENDOR_KEY=${key:-$DISTRO_NAME-${DIB_RELEASE%%.*}.asc}
    export DIB_DISTRIBUTION_FALLBACK_MIRRORS=${DIB_DISTRIBUTION_FALLBACK_MIRRORS-$fallbacks}

    # What a container image lacks to be a machine, beside the kernel.
    export INGOT_MACHINE_PACKAGES="$group NetworkManager dnf-plugins-core e2fsprogs findutils glibc-langpack-en
        hostname iproute sudo systemd systemd-udev tar util-linux xfsprogs"
    if [[ $kind == cloud ]]; then
        INGOT_MACHINE_PACKAGES+=' cloud-init cloud-utils-growpart openssh-server'
        export BASE_IMAGE_FILE=${BASE_IMAGE_FILE:-$file} DIB_CLOUD_IMAGE_SUMS=${DIB_CLOUD_IMAGE_SUMS-$sums}
        # A site's own folder may hold its own images, and must not lead to the vendor's.
        [[ ! ${DIB_CLOUD_IMAGES:-} ]] || return 0
        export DIB_CLOUD_IMAGES=$images INGOT_CLOUD_IMAGE_SOURCES=$other_images
        if [[ $signed && $DIB_CLOUD_IMAGE_SUMS ]]; then
            export DIB_CLOUD_IMAGE_KEYRING=${DIB_CLOUD_IMAGE_KEYRING-$(find_fedora_key)}
        fi
        return
    fi
    export INGOT_BASE=container
    if [[ $kind == minimal || ! ${DIB_CONTAINERFILE_DOCKERFILE:-} && ! -f ${BASH_SOURCE[0]%/*}/containerfiles/$DIB_RELEASE ]]; then
        export DIB_CONTAINER_IMAGE=${DIB_CONTAINER_IMAGE:-$container}
    fi
}
