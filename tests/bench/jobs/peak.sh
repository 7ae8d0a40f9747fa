# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# limit: 900
#
# What "memalloc peak" adds to a command, against what strace adds.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"
# shellcheck source=tests/vm/helpers/strace.sh
. "$SRC/tests/vm/helpers/strace.sh"

cp "$SRC/tests/fixtures/programs/peak_maps.c" "$MEMALLOC" "$MEMALLOC_MODULE" .
printf 'all: %s\njob%%:\n\t@/bin/true\n' "$(echo job{1..200})" >Makefile

# compare NAME COMMAND...
compare() {
	local name=$1 untraced strace loading loaded

	shift
	"$@"
	untraced=$(cost "$@")
	strace=$(cost trace_mappings trace "$@")
	loading=$(MEMALLOC_MODULE=$PWD/memalloc.ko cost ./memalloc peak -- "$@")
	load_memalloc start=0
	loaded=$(cost ./memalloc peak -- "$@")
	unload_memalloc
	echo "$name $untraced $strace $loaded $loading"
}

# Bring the tools into the page cache.
trace_mappings trace /bin/true
MEMALLOC_MODULE=$PWD/memalloc.ko ./memalloc peak -- /bin/true 2>/dev/null
echo "Millions of instructions. The ratio is what strace adds over what peak adds"
echo "with the module loaded; \"loading\" is what peak adds when it has to load it."
{
	compare true /bin/true
	compare one-file gcc -O2 -D_GNU_SOURCE -c peak_maps.c
	compare 7-files gcc -O2 -D_GNU_SOURCE -I "$SRC/userspace" -c \
		"$SRC"/userspace/base/{alloc,escape,log,map,outfile,units}.c peak_maps.c
	compare make make -j 16
} | awk -v target=10 '
	BEGIN {
		row = "%-8s %9s %8s %8s %8s %6s %s\n"
		printf row, "load", "untraced", "strace", "peak", "loading",
			"ratio", "target"
	}
	function millions(count) { return sprintf("%.1f", count / 1e6) }
	{
		ratio = ($3 - $2) / ($4 > $2 ? $4 - $2 : 1)
		printf row, $1, millions($2), "+" millions($3 - $2),
			"+" millions($4 - $2), "+" millions($5 - $2),
			sprintf("%.1f", ratio),
			$1 == "true" ? "" : \
			target (ratio >= target ? " met" : " MISSED")
	}'
