#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: heap.sh [LOAD...]
#
# Times launched programs on this machine, from the start to the last report, beside
# heaptrack and jemalloc's profiler. Nothing here needs the module, or runs as root.
# A time is the least of ROUNDS (5), taken in turns. SCALES ("1 10") are the loads'
# sizes. The load "blocks" gives the memory for up to ten million live blocks.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

JEMALLOC=/usr/lib/$(uname -m)-linux-gnu/libjemalloc.so.2
WAYS=(untraced exact heaptrack sampled jemalloc jemalloc_profiler)

write_loads() {
	cat >load.pl <<-EOF
		for my \$round (1 .. 20 * $1) {
			my %seen;
			push @{\$seen{\$_ % 5000}}, "item \$_ of \$round" for 1 .. 50000;
			my \$text = join ",", map { sort @\$_ } values %seen;
		}
	EOF
	cat >load.sql <<-EOF
		create table t as select value id, hex(value * 2654435761 % 1000003) name
			from generate_series(1, 300000 * $1);
		create index by_name on t(name);
		select count(*), max(length(names)) from
			(select group_concat(name) names from t group by id % 1000);
	EOF
	cat >load.py <<-EOF
		import json, re
		for round in range(10 * $1):
		    rows = [{"id": i, "text": "word%d " % i * (i % 150)} for i in range(6000)]
		    rows = json.loads(json.dumps(rows))
		    found = [re.findall("word1", row["text"]) for row in rows]
	EOF
	{
		printf '#include <%s>\n' map string
		seq $((4 * $1)) | sed 's/.*/enum K& {}; long count(std::map<K&, std::string> \&seen, K& key) { return (seen[key] += "x").size(); }/'
	} >load.cc
}

# choose LOAD SCALE: set COMMAND.
choose() {
	case $1 in
	perl) COMMAND=(perl load.pl) ;;
	sqlite3) COMMAND=(sqlite3 :memory: '.read load.sql') ;;
	python3) COMMAND=(/usr/bin/python3 load.py) ;;
	g++) COMMAND=("$(g++ -print-prog-name=cc1plus)" -quiet -O2 -D_GNU_SOURCE
		-imultiarch "$(g++ -print-multiarch)" load.cc -o load.s) ;;
	server) COMMAND=(./heap_server $((100000 * $2))) ;;
	*) die "no load $1" ;;
	esac
}

# heaptrack is timed to the end of its recording, without the heaptrack_print for a report.
run_by() {
	case $1 in
	untraced) set -- ;;
	exact) set -- ./memalloc -i 60 -- ;;
	sampled) set -- ./memalloc -i 60 --sample-bytes 512K -- ;;
	heaptrack) set -- heaptrack -o trace ;;
	jemalloc) set -- LD_PRELOAD="$JEMALLOC" ;;
	jemalloc_profiler) set -- LD_PRELOAD="$JEMALLOC" MALLOC_CONF=prof:true,prof_final:true ;;
	esac
	exec "${AS_USER[@]}" env -u GLIBC_TUNABLES PERL_HASH_SEED=1 PYTHONHASHSEED=1 \
		MEMALLOC_DEBUG_PATH=/nonexistent "$@" "${COMMAND[@]}" >"$WAY.out" 2>&1
}

# peak_kb WAY NAME: the largest resident size of the profiler's process of that name.
peak_kb() {
	local pid top peak=0 now

	WAY=$1 run_by "$1" &
	top=$!
	while kill -0 $top 2>/dev/null; do
		pid=$(pgrep -x -P $top "$2") || pid=$top
		now=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$pid/status" 2>/dev/null) || true
		peak=$((${now:-0} > peak ? ${now:-0} : peak))
		sleep 0.01
	done
	wait $top
	echo "$peak"
}

memories() {
	echo "$(($(peak_kb exact memalloc) / 1024)) $(($(peak_kb heaptrack heaptrack_inter) / 1024))"
}

measure() {
	local -A least
	local round start took

	choose "$1" "$2"
	for ((round = 0; round < ${ROUNDS:-5}; round++)); do
		for WAY in "${WAYS[@]}"; do
			start=${EPOCHREALTIME/./}
			(run_by "$WAY") || die "$1 fails by $WAY: $(tail -n 3 "$WAY.out")"
			took=$((${EPOCHREALTIME/./} - start))
			((${least[$WAY]:-0} && took > least[$WAY])) || least[$WAY]=$took
		done
	done
	grep -q 'Lost events: 0\.$' exact.out || die "$1 has lost events"
	for WAY in "${WAYS[@]}"; do
		echo "${least[$WAY]}"
	done | xargs | awk -v name="$1 x$2" -v memories="$(memories)" '{
		split(memories, mib)
		printf "%-12s %6.2f s %+7.1f%% %+9.1f%% %+7.1f%% %+8.1f%% %7d MiB %5d MiB\n", name,
			$1 / 1e6, 100 * ($2 / $1 - 1), 100 * ($3 / $1 - 1),
			100 * ($4 / $1 - 1), 100 * ($6 / $5 - 1), mib[1], mib[2]
	}'
}

measure_blocks() {
	local count

	for count in 100000 1000000 10000000; do
		COMMAND=(./heap_load hold "$count")
		memories | awk -v count=$count '{
			printf "%8d live blocks: the reader takes %d MiB, heaptrack_interpret %d MiB\n", count, $1, $2
		}'
	done
}

"$VM/build.sh" 6.1 reader bench >/dev/null
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
cp "$WORK"/reader-amd64/{memalloc,libmemalloc_heap.so} "$WORK"/bench-amd64/heap_{load,server} .
chmod a+rwx .
umask 0
AS_USER=()
[ "$EUID" != 0 ] || AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
[ $# -gt 0 ] || set -- perl sqlite3 python3 g++ server blocks
printf '%-12s %8s %8s %10s %8s %9s %11s %9s\n' '' untraced exact heaptrack sampled jemalloc reader heaptrack
for load; do
	if [ "$load" = blocks ]; then
		measure_blocks
		continue
	fi
	for scale in ${SCALES:-1 10}; do
		write_loads "$scale"
		measure "$load" "$scale"
	done
done
