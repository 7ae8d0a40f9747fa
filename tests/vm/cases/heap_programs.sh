# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: long host-tools
# kernels: 6.1
# limit: 900
#
# Real programs hold at exit what valgrind says that they hold.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

if ! command -v valgrind >/dev/null; then
	skip "comparing with valgrind" "it is not installed"
	exit 0
fi
load_memalloc start=0

# compare NAME COMMAND...
compare() {
	local name=$1 ours theirs difference

	shift
	track -- "$@"
	ours=$(owners ' heap$' | awk '{ sum += $(NF - 2) } END { print sum }')
	# By default valgrind has the C and C++ libraries free their own memory.
	theirs=$(valgrind --run-libc-freeres=no --run-cxx-freeres=no \
		--undef-value-errors=no "$@" 2>&1 |
		awk '/in use at exit/ { gsub(",", ""); print $6 }')
	echo "$name: memalloc $ours bytes, valgrind $theirs"
	difference=$((ours - theirs))
	# cc1 has a 32 KiB table for each 16 MiB region that its mappings touch,
	# which is one region or two as they happen to be placed.
	if [ "$name" = cc1 ] && ((${difference#-} > 16384)); then
		difference=$((${difference#-} - 32768))
	fi
	check "$name is within 1% of valgrind" \
		test $((100 * ${difference#-})) -le $((theirs)) -a $((theirs)) -gt 0
	check_match "$name loses nothing" 'Lost events: 0\.$' "$(<report)"
	check_no_match "$name has whole stacks" '^truncated' "$(<report)"
}

echo 'int twice(int x) { return 2 * x; }' >small.c
compare sqlite3 sqlite3 :memory: 'create table t(x); insert into t values(1)'
compare python3 /usr/bin/python3 -I -S -c pass
compare cc1 "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 small.c -o small.s
