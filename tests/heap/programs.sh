# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Real programs have the bytes at exit, the peak and the calls that valgrind finds.

if [ ! -e "$PROGRAMS/by_valgrind" ]; then
	skip "comparing with valgrind" "it is not installed"
	return
fi

# compare NAME COMMAND...
compare() {
	local name=$1 ours theirs what=(exit peak calls) i difference

	shift
	track --package -o "$name" -- "$@"
	"$MEMALLOC" report "$name.tar.gz" -o "$name.json"
	read -ra ours < <(jq -r '[.stacks[] | select(.allocators == ["heap"])] |
		[(map(.bytes), map(.peak_bytes), map(.allocs)) | add] | @sh' "$name.json")
	read -ra theirs < <(sed -n "s/^$name //p" "$PROGRAMS/by_valgrind")
	echo "# $name: memalloc ${ours[*]}, valgrind ${theirs[*]}"
	for i in 0 1 2; do
		difference=$((ours[i] - theirs[i]))
		# cc1 has a 32 KiB table for each 16 MiB region that its mappings touch,
		# which is one region or two as they happen to be placed.
		if [ "$name" = cc1 ] && ((${difference#-} > 16384)); then
			difference=$((${difference#-} - 32768))
		fi
		check "$name is within 1% of valgrind: ${what[i]}" \
			test $((100 * ${difference#-})) -le $((theirs[i])) -a ${#theirs[@]} = 3
	done
	check_match "$name loses nothing" 'Lost events: 0\.$' "$(<report)"
	check_no_match "$name has whole stacks" '^truncated' "$(<report)"
}

# shellcheck source=tests/fixtures/programs/real_programs.sh
. "$SRC/tests/fixtures/programs/real_programs.sh"
