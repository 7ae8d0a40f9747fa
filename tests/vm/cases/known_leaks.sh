# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution
# gate: debug 5.10 7.3 arm64
# A known leak through every allocation call reads back to the byte, once, and
# is gone after its free.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

needs_function_hooks
insmod "$MODULES/known_leaks.ko"
load_with_unwinder top=0
check_no_match "there is no blind spot" '^blind_spot:' "$(<$FILES/status)"

# Prints "NAME ALLOCATOR BYTES COUNT" for what each case holds. Page tables and
# the debugging tools' pages are real memory of another kind, and are left out.
by_case() {
	rows "$1" | awk '
	$1 == "page" && / (_*p[tmu4][ed]_alloc|stack_depot|kasan_)/ { next }
	{
		for (i = 5; i <= NF && $i !~ /^(case|shared)_/; i++)
			;
		key = substr($i, 6) " " $1
		if ($i ~ /^case_/) {
			bytes[key] += $2
			count[key] += $3
		}
	}
	END { for (key in bytes) printf "%s %.0f %.0f\n", key, bytes[key], count[key] }'
}

declare -A leaked left reader slot
read_cases() {
	local -n table=$1
	local name allocator amount

	while read -r name allocator amount; do
		# shellcheck disable=SC2034 # The caller's array.
		table["$name $allocator"]=$amount
	done < <(by_case "$2")
}

echo leak >/proc/known_leaks
cat $FILES/top >leaking
read_cases leaked leaking
check_match "the module holds the most" '^ *[0-9]+ +[0-9]+  known_leaks$' "$(sed -n 2p $FILES/modules)"
"$MEMALLOC" -d 1 -t 1000 >by-reader
read_cases reader by-reader
check "pages under objects are totalled apart" test "$(status_of backing_bytes)" -gt 0

# Nothing is allocated after the frees, so no address is reused to hide a miss.
put control stop
echo free >/proc/known_leaks
read_cases left $FILES/top

twice='' misread='' tried=0
while read -r name allocator count bytes; do
	if [ "$count" = 0 ]; then
		skip "$name" "the kernel refused the allocation"
		continue
	elif [ "$name" = first_page_held ] && kernel_is_before 5.10; then
		skip "$name" "this kernel may never free the other pages of the block"
		continue
	elif [[ $bytes != [0-9]* ]]; then
		: "${slot[$bytes]:=$(slot_size "$bytes")}"
		bytes=$((count * slot[$bytes]))
	fi
	tried=$((tried + 1))
	check_eq "$name leaks, then is clean" "$bytes $count, none" \
		"${leaked[$name $allocator]-none}, ${left[$name $allocator]-none}"
	[ "${reader[$name $allocator]-}" = "$bytes $count" ] || misread+=" $name"
	[ "$allocator" = page ] || twice+=${leaked[$name page]:+ $name}
done </proc/known_leaks
check "the fixture has leaked" test $tried -gt 30
check_eq "the reader gives the same bytes" none "${misread:-none}"
check_eq "no object's pages are ranked beside it" none "${twice:-none}"
check_no_match "no frame is the tracer's" \
	'\[memalloc\]|traceiter|ftrace_(regs_)?call|ftrace_ops|__builtin|k(ret)?probe|rethook|trampoline|\[unknown\]' "$(<leaking)"
check_nothing_lost
check_unwinder
