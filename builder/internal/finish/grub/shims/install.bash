# shellcheck shell=bash disable=SC2154
if [[ $provisional ]]; then
    echo "$grub-install: there is no disk before finalise.d, so nothing is written"
    exit
fi
target='' efi_dir=/boot/efi boot_dir=/boot id='' extra_modules=()

options=$(getopt -q -o fv -l target:,efi-directory:,boot-directory:,bootloader-id:,modules: -- "$@" || true)
eval "set -- $options"
while (($#)); do
    case $1 in
        --target) target=$2 ;;
        --efi-directory) efi_dir=$2 ;;
        --boot-directory) boot_dir=$2 ;;
        --bootloader-id) id=$2 ;;
        --modules) read -ra extra_modules <<<"$2" ;;
    esac
    shift
done
if [[ ! $target ]]; then
    for target in i386-pc x86_64-efi arm64-efi; do
        [[ ! -d /usr/lib/grub/$target ]] || break
    done
fi

grub_dir=$boot_dir/$grub
home=$(holding "$grub_dir")
needed_modules=("${modules[home]}" ${table:+"part_$table"} search_fs_uuid "${extra_modules[@]}")
[[ ${devices[home]} != /dev/mapper/* ]] || needed_modules+=(lvm)

# find_home prints the commands by which GRUB finds its folder on any disk.
find_home() {
    echo "search.fs_uuid ${uuids[home]} root"
    echo "set prefix=(\$root)'$(relative "$grub_dir")'"
}

copy_modules() {
    if [[ ! -d /usr/lib/grub/$target ]]; then
        echo "$grub-install: /usr/lib/grub/$target is missing; install GRUB's package for $target" >&2
        exit 1
    fi
    mkdir -p "$grub_dir/$target"
    find "/usr/lib/grub/$target" -maxdepth 1 \( -name '*.mod' -o -name '*.lst' -o -name modinfo.sh -o -name boot.img \) \
        -exec cp -t "$grub_dir/$target" {} +
    if [[ -f /usr/share/grub/unicode.pf2 ]]; then
        install -D -m 644 /usr/share/grub/unicode.pf2 "$grub_dir/fonts/unicode.pf2"
    fi
}

# make_image OUTPUT MODULE...
make_image() {
    find_home >"$grub_dir/$target/load.cfg"
    "$grub-mkimage" -O "$target" -c "$grub_dir/$target/load.cfg" -p "$(relative "$grub_dir")" -o "$@"
}

install_bios() {
    if [[ ${why_no_bios:-} && ${DIB_BLOCK_DEVICE:-} == efi ]]; then
        echo "$grub-install: the disk will boot by UEFI only, since $why_no_bios"
        return
    fi
    copy_modules
    make_image "$grub_dir/$target/core.img" biosdisk "${needed_modules[@]}"
    mkdir -p "$bios_dir"
    cp "$grub_dir/$target"/{boot,core}.img "$bios_dir"
}

# first_of FILE... prints the first that exists.
first_of() {
    local file
    for file; do
        if [[ -f $file ]]; then
            echo "$file"
            return
        fi
    done
}

# install_efi SUFFIX fills the vendor's folder, and the removable-media one,
# since a new machine's firmware has no boot entry yet.
install_efi() {
    local suffix=$1 vendor shim manager loader fallback=$efi_dir/EFI/BOOT
    if [[ ${mount_points[$(holding "$efi_dir")]} != "$efi_dir" ]]; then
        echo "$grub-install: the disk layout mounts nothing at $efi_dir; add an EFI system partition" >&2
        exit 1
    fi
    # shellcheck source=/dev/null
    vendor=$efi_dir/${EFI_BOOT_DIR:-EFI/$(source /etc/os-release && echo "$ID")}
    [[ ! $id ]] || vendor=$efi_dir/EFI/$id
    mkdir -p "$vendor" "$fallback"

    # Debian's places, then Fedora's, then the partition, where RHEL's packages put them.
    shim=$(first_of /usr/lib/shim/shim"$suffix".efi.signed{.latest,} {/usr/lib/efi/shim/*/EFI/*,"$vendor"}/"shim$suffix.efi")
    manager=$(first_of /usr/lib/shim/mm"$suffix".efi{.signed,} {/usr/lib/efi/shim/*/EFI/*,"$vendor"}/"mm$suffix.efi")
    loader=$(first_of "/usr/lib/grub/$target-signed/grub$suffix.efi.signed" {/usr/lib/efi/grub2/*/EFI/*,"$vendor"}/"grub$suffix.efi")
    if [[ ! $loader ]]; then
        echo "$grub-install: the image has no signed GRUB, so it will not boot with Secure Boot on" >&2
        copy_modules
        shim='' manager='' loader=$grub_dir/$target/core.efi
        make_image "$loader" "${needed_modules[@]}"
    elif [[ -d /usr/lib/grub/$target ]]; then
        copy_modules
        # Debian's packages refresh the partition on upgrade only if this exists.
        cp "$loader" "$grub_dir/$target/core.efi"
    fi

    place() { [[ ! $1 || $1 -ef $2 ]] || cp "$1" "$2"; }
    place "$shim" "$vendor/shim$suffix.efi"
    place "${shim:-$loader}" "$fallback/BOOT${suffix^^}.EFI"
    local dir
    for dir in "$vendor" "$fallback"; do
        place "$loader" "$dir/grub$suffix.efi"
        place "$manager" "$dir/mm$suffix.efi"
        { find_home && echo "configfile \$prefix/grub.cfg"; } >"$dir/grub.cfg"
    done
}

case $target in
    i386-pc) install_bios ;;
    x86_64-efi) install_efi x64 ;;
    arm64-efi) install_efi aa64 ;;
    *)
        echo "$grub-install: $target cannot be installed without a real disk" >&2
        exit 1
        ;;
esac
[[ -e $grub_dir/grubenv ]] || "$grub-editenv" "$grub_dir/grubenv" create
