# shellcheck shell=bash
export TINY_PROGRAMS="${TINY_PROGRAMS:-} apt-get apt-cache apt-config dpkg dpkg-deb dpkg-split tar diff ldconfig start-stop-daemon"
