# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version page-size
# mem: 4G
#
# Holes between stretches of RAM, and memory that is offline, are in no kind.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

BLOCKS=/sys/devices/system/memory

# check_total NAME BYTES
check_total() {
	reader census --format json
	check_json "$1" "(.total_bytes / $2 - 1 | fabs) < 0.001"
}

check_total "a hole is not counted" $((4 << 30))

for block in "$BLOCKS"/memory*; do
	echo 0 2>/dev/null >"$block/online" && break
done
if grep -qsx offline "$block/state"; then
	check_total "nor is a block that is offline" $(((4 << 30) - 0x$(<$BLOCKS/block_size_bytes)))
	echo 1 >"$block/online"
else
	skip "nor is a block that is offline" "this kernel lets none go offline"
fi
