# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# "memalloc cost" measures, and leaves nothing behind.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

# The connections that the host has accepted, and its files.
traces() {
	awk '/^Tcp: [0-9]/ { print $7 }' /proc/net/snmp
	ls /dev/shm
}

mkdir -p /dev/shm
before=$(traces)
reader cost -d 1
echo "$out"
check_eq "each load has its figures" "0 fork files tcp" \
	"$status $(awk '/ us .*% .* to .*% .* to / { print $1 }' <<<"$out" | xargs)"
check_eq "the host has seen no connection, and keeps no file" "$before" "$(traces)"
check "the module is gone" test ! -e /proc/memalloc

load_memalloc
reader cost -d 1
check_match "it refuses beside another tracking" '^2 .*being tracked' "$status $err"
