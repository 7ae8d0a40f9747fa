# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: long host-tools
# kernels: 6.1
# limit: 400
#
# Real programs hold at exit what valgrind says that they hold.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

if [ ! -e "$PROGRAMS/in_use_at_exit" ]; then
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
	theirs=$(sed -n "s/^$name //p" "$PROGRAMS/in_use_at_exit")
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

# shellcheck source=tests/fixtures/programs/real_programs.sh
. "$SRC/tests/fixtures/programs/real_programs.sh"
