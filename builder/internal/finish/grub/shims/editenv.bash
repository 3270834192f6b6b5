# shellcheck shell=bash disable=SC2154
# Fedora's asks for the device, to learn whether the block is on btrfs.
export LC_ALL=C
readonly block_size=1024
[[ ! ${1:-} =~ ^(-v|--verbose)$ ]] || shift
(($# > 1)) || set -- - "$@"
block=$1 action=${2:-}
[[ $block != - ]] || block=/boot/$grub/grubenv
shift 2 || true

keys=()
declare -A values=()

assign() {
    [[ ${values[$1]+set} ]] || keys+=("$1")
    values[$1]=$2
}

# In the block, a backslash stands before each backslash and newline of a value.
# read would drop such a newline, so here it is kept as a unit separator.
load() {
    local line
    # shellcheck disable=SC2162 # the backslashes are escapes
    while IFS= read line; do
        [[ $line == '#'* || $line != ?*=* ]] || assign "${line%%=*}" "${line#*=}"
    done < <(sed 's/\\$/\\\x1f\\/' "$block")
}

save() {
    local key value text=$'# GRUB Environment Block\n' padding
    for key in "${keys[@]}"; do
        [[ ${values[$key]+set} ]] || continue
        value=${values[$key]//\\/\\\\}
        text+=$key=${value//[$'\n\x1f']/$'\\\n'}$'\n'
    done
    if ((${#text} > block_size)); then
        echo "$grub-editenv: error: environment block too small." >&2
        exit 1
    fi
    printf -v padding "%$((block_size - ${#text}))s" ''
    printf %s "$text${padding// /#}" >"$block"
}

[[ $action == create || ! -e $block ]] || load
case $action in
    create) ;;
    list)
        for key in "${keys[@]}"; do printf '%s\n' "$key=${values[$key]//$'\x1f'/$'\n'}"; done
        [[ ! -e $block ]] || exit 0
        ;;
    set)
        for setting; do
            [[ $setting == ?*=* ]] || { echo "$grub-editenv: error: invalid parameter $setting." >&2 && exit 1; }
            assign "${setting%%=*}" "${setting#*=}"
        done
        ;;
    unset) for key; do unset 'values[$key]'; done ;;
    incr) for key; do assign "$key" $((${values[$key]:-0} + 1)); done ;;
    *)
        echo "usage: $grub-editenv FILE create|list|set NAME=VALUE...|unset NAME..." >&2
        exit 1
        ;;
esac
save
