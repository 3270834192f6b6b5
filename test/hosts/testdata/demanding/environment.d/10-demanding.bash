# shellcheck shell=bash
export TINY_PROGRAMS=setpriv
