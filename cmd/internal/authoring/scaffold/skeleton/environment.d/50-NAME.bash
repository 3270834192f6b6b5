# shellcheck shell=bash
# Sourced before each phase, so every hook sees these defaults.
export DIB_NAME_GREETING=${DIB_NAME_GREETING:-"Hello from NAME"}
