# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# mem: 3G
# limit: 900
#
# What doctor costs on 1,000 and 2,000 processes with 100 descriptors each, beside
# lsof and smem. CROWD is another number in place of 1,000.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

# show TITLE COMMAND...: each starts with none of the entries of /proc cached.
show() {
	progress "$1"
	echo 2 >/proc/sys/vm/drop_caches
	printf '%-24s %6d million instructions\n' "$1" $(($(cost "${@:2}") / 1000000))
}

echo 1000000 >/proc/sys/fs/file-max
cp "$BENCH_PROGRAMS/crowd" .
# The first run loads the modules of sock_diag.
"$MEMALLOC" doctor -d 1 >/dev/null
for processes in "${CROWD:=1000}" $((2 * CROWD)); do
	./crowd "$CROWD" || fail "the crowd starts"
	show "doctor, $processes processes" /usr/bin/time -f %M "$MEMALLOC" doctor -d 1 --format json
	echo "    and $(($(<cost.err) / 1000)) MB"
done
check_eq "it saw every descriptor" true \
	"$(jq "[.holders[].holdings.descriptors.count] | add >= 100 * $processes" cost.out)"
show "lsof -n" lsof -n
show smem smem
