# shellcheck shell=bash disable=SC2154
target=fs by_device='' operand=/
while (($#)); do
    case $1 in
        -t | --target) target=$2 && shift ;;
        --target=*) target=${1#*=} ;;
        -d | --device) by_device=1 ;;
        -m | --device-map) shift ;;
        -*) ;;
        *) operand=$1 ;;
    esac
    shift
done

found=0
if [[ $by_device ]]; then
    # Any other name, such as GRUB_DEVICE's LABEL=, means the root.
    for index in "${!devices[@]}"; do
        [[ ${devices[index]} != "$operand" ]] || found=$index
    done
else
    found=$(holding "$operand")
fi
partition=${devices[found]#"$disk"}
drive=hd0${partition:+,$table$partition} abstraction=''
[[ $partition != /dev/mapper/* ]] || drive=lvm/${partition##*/} abstraction=lvm

# grub-mkconfig names the root by an id only if udev's link for it exists. An
# existing image has no GRUB_DEVICE of the element bootloader to fall back on.
if [[ ${existing:-} && $target == fs_uuid && ! $abstraction ]]; then
    mkdir -p /dev/disk/by-{,part}uuid
    touch "/dev/disk/by-uuid/${uuids[found]}" "/dev/disk/by-partuuid/${partition_uuids[found]}"
fi

case $target in
    device) echo "${devices[found]}" ;;
    disk) echo "$disk" ;;
    fs) echo "${modules[found]}" ;;
    fs_uuid) echo "${uuids[found]}" ;;
    fs_label) echo "${labels[found]}" ;;
    partuuid) echo "${partition_uuids[found]}" ;;
    partmap) echo "$table" ;;
    abstraction) echo "$abstraction" ;;
    drive) echo "($drive)" ;;
    compatibility_hint) echo "$drive" ;;
    hints_string) echo "--hint-bios=$drive --hint-efi=$drive" ;;
    *) ;;
esac
