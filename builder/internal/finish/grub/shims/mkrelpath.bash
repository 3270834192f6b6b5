# shellcheck shell=bash
relative "${!#}"
