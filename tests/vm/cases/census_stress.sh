# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
# limit: 900
# mem: 2G,slots=1,maxmem=3G
# append: memhp_default_state=online_movable
# qemu: -object memory-backend-ram,id=extra,size=256M
#
# A census is safe while memory and modules come and go.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

total_mb() {
	awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo
}

has_more() {
	(($(total_mb) > least_mb))
}

has_least() {
	! has_more
}

plug_for_good() {
	while ask_qemu "device_add pc-dimm,id=dimm,memdev=extra" && wait_until has_more; do
		ask_qemu "device_del dimm"
		wait_until has_least && echo >>plugs
		sleep 1
	done
}

least_mb=$(total_mb)
hoard listed 20000
stress-ng -q --fork 1 --mmap 1 --mmap-bytes 16M --sock 1 &
while insmod "$MODULES/hunts.ko" && echo ring 2 >"$HUNTS/run" && rmmod hunts; do :; done &
reloads=$!
plug_for_good &
# Or the load starves it for minutes.
renice -n -6 $BASHPID >/dev/null

for question in '' --cgroups --pages '--cache kmalloc-512'; do
	# shellcheck disable=SC2086 # the words of a command
	census $question
	check_status "census $question ends well" 0
done
check_shape "and is still right" 97 '^hoard_pending .hoard.$'
for ((tries = 0; tries < 30; tries++)); do
	[ ! -s plugs ] || break
	census
done
check "memory came and went meanwhile" test -s plugs
check "and so did a module" kill $reloads
