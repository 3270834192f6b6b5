# shellcheck shell=bash disable=SC2034
# One entry for each mount, parents first.
mount_points=() devices=() modules=() uuids=() labels=() partition_uuids=()

filesystem() {
    mount_points+=("$1") devices+=("$2") modules+=("$3") uuids+=("$4") labels+=("$5") partition_uuids+=("$6")
}

# holding PATH prints the index of the filesystem that PATH is on.
holding() {
    local path index found=0
    path=$(readlink -m -- "$1")
    for index in "${!mount_points[@]}"; do
        [[ $path/ != "${mount_points[index]}"/* ]] || found=$index
    done
    echo "$found"
}

# relative PATH prints PATH as seen from the top of its filesystem.
relative() {
    local path top
    path=$(readlink -m -- "$1")
    top=${mount_points[$(holding "$1")]}
    path=${path#"${top%/}"}
    echo "${path%/}"
}
