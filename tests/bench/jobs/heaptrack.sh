# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# limit: 3000
#
# What memalloc adds to a program that it launches, beside heaptrack, with all their
# processes counted. LOADS picks some of the programs.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

export MEMALLOC_DEBUG_PATH=/nonexistent PERL_HASH_SEED=1
TRACING=/sys/kernel/tracing
PAIRS_PER_BYTE=10000

# write_loads SCALE
write_loads() {
	cat >load.pl <<-EOF
		for my \$round (1 .. 4 * $1) {
			my %seen;
			push @{\$seen{\$_ % 5000}}, "item \$_ of \$round" for 1 .. 50000;
			my \$text = join ",", map { sort @\$_ } values %seen;
		}
	EOF
	cat >load.sql <<-EOF
		create table t as select value id, hex(value * 2654435761 % 1000003) name
			from generate_series(1, 60000 * $1);
		create index by_name on t(name);
		select count(*), max(length(names)) from
			(select group_concat(name) names from t group by id % 1000);
	EOF
	{
		echo '#include <map>'
		seq $((2 * $1 - 1)) | sed 's/.*/enum K& {}; long count(std::map<K&, long> \&seen, K& key) { return ++seen[key]; }/'
	} | g++ -E -x c++ - >load.ii
}

# command_of NAME: set COMMAND.
command_of() {
	case $1 in
	perl) COMMAND=(perl load.pl) ;;
	sqlite3) COMMAND=(sqlite3 :memory: '.read load.sql') ;;
	cc1plus) COMMAND=("$(g++ -print-prog-name=cc1plus)" -quiet -O2 -fpreprocessed load.ii -o load.s) ;;
	esac
}

by_memalloc() {
	"$MEMALLOC" -i 60 "$@"
}

by_heaptrack() {
	heaptrack -o "$PWD/trace" "$@"
}

# Prints the instructions, traps and system calls of a pair, by a longer run's excess.
measure_pair() {
	local bytes figures=()

	for bytes in 1 11; do
		head -c $bytes /dev/zero >input
		figures+=("$(cost "$@" "$BENCH_PROGRAMS/heap_load" 10 <input)")
		echo 'p:traps uprobe_notify_resume' >$TRACING/kprobe_events
		perf stat -a -x ' ' -o counts -e kprobes:traps,raw_syscalls:sys_enter -- bash -c '"$@"' - \
			"$@" "$BENCH_PROGRAMS/heap_load" 10 <input &>/dev/null
		: >$TRACING/kprobe_events
		figures+=("$(awk '/:/ && $1 + 0 == $1 { print $1 }' counts | xargs)")
	done
	echo "$*|${figures[*]}" | awk -F '|' -v pairs=$((10 * PAIRS_PER_BYTE)) '{
		split($2, f, " ")
		printf "%-32s %12.0f %8.4f %12.4f\n", $1, (f[4] - f[1]) / pairs,
			(f[5] - f[2]) / pairs, (f[6] - f[3]) / pairs
	}'
}

measure_program() {
	local untraced exact sampled theirs

	command_of "$1"
	progress "$1"
	"${COMMAND[@]}" >/dev/null
	untraced=$(cost "${COMMAND[@]}")
	sampled=$(cost by_memalloc --sample-bytes 512K "${COMMAND[@]}")
	exact=$(cost by_memalloc "${COMMAND[@]}")
	check_match "$1 loses nothing" 'Lost events: 0\.$' "$(<cost.out)"
	theirs=$(cost by_heaptrack "${COMMAND[@]}")
	awk -v name="$1" -v untraced="$untraced" -v exact="$exact" -v sampled="$sampled" \
		-v theirs="$theirs" 'BEGIN {
		printf "%-8s %d million untraced; exact %+.1f%%, sampled %+.1f%% (%+d million), heaptrack %+.1f%%\n",
			name, untraced / 1e6, 100 * (exact / untraced - 1), 100 * (sampled / untraced - 1),
			(sampled - untraced) / 1e6, 100 * (theirs / untraced - 1)
	}'
}

# The reader's start and end are most of what sampling adds to a short run.
measure_long_run() {
	local untraced sampled

	command_of "$1"
	untraced=$(cost "${COMMAND[@]}")
	sampled=$(cost by_memalloc --sample-bytes 512K "${COMMAND[@]}")
	awk -v name="$1" -v untraced="$untraced" -v sampled="$sampled" 'BEGIN {
		printf "%-8s %d million untraced; sampled %+.1f%%\n", name, untraced / 1e6,
			100 * (sampled / untraced - 1)
	}'
}

export -f by_memalloc by_heaptrack
mountpoint -q $TRACING || mount -t tracefs none $TRACING
load_memalloc start=0
by_memalloc true >/dev/null
by_heaptrack true &>/dev/null
for name in ${LOADS:-pair perl sqlite3 cc1plus}; do
	if [ "$name" != pair ]; then
		write_loads 1
		measure_program "$name"
		write_loads 12
		measure_long_run "$name"
		continue
	fi
	printf '%-32s %12s %8s %12s\n' 'A malloc() and free()' instructions traps 'system calls'
	measure_pair env
	measure_pair by_memalloc
	measure_pair by_memalloc --sample-bytes 512K
	measure_pair by_memalloc --uprobes
	measure_pair by_heaptrack
done
