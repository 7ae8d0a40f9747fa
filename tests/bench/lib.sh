# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# What the benchmark's jobs call, in the guest. A set of figures is a file in
# $OUT with a line "NAME VALUE" for each.

ALL_LOADS="kmalloc stacks pages fork files tcp"
declare -A ROUNDS=([kmalloc]=20000 [stacks]=20480 [pages]=5000 [fork]=20
	[files]=1000 [tcp]=200)
# A process's random layout moves the cost of its forks by a percent.
declare -A PROCESSES=([fork]=16)
LOAD_ROOT=/tmp/load-root

prepare_loads() {
	local file

	randomize_addresses
	[ -e /proc/bench_load ] || insmod "$BENCH/bench_load.ko"
	[ ! -e $LOAD_ROOT ] || return 0
	mkdir $LOAD_ROOT
	cp "$BENCH_PROGRAMS/loads" $LOAD_ROOT
	for file in /bin/true $(LD_TRACE_LOADED_OBJECTS=1 /bin/true); do
		[[ $file != /* ]] || cp -L --parents "$file" $LOAD_ROOT
	done
}

# measure SET LOAD...: record the instructions in one round of each load.
measure() {
	local set=$1 load cost sum runs

	shift
	prepare_loads
	for load; do
		sum=0
		for ((runs = 0; runs < ${PROCESSES[$load]-1}; runs++)); do
			cost=$(cd $LOAD_ROOT &&
				./loads "$load" $((ROUNDS[$load] * ${SCALE:-1}))) ||
				fail "the load $load runs"
			sum=$((sum + cost))
		done
		echo "$load $((sum / runs))"
	done >"$OUT/$set"
}

# figure SET NAME: print it from this run, or else from the last run of bcc.
figure() {
	local file=$OUT/$1 name value

	[ -e "$file" ] || file=$BCC_FIGURES/$1
	[ -e "$file" ] || return 0
	while read -r name value; do
		[ "$name" != "$2" ] || echo "$value"
	done <"$file"
}

# A tracker that drops events is cheap for the wrong reason.
check_nothing_lost() {
	check_match "no event was lost" '^lost: +0$' "$(</proc/memalloc/status)"
}

# measure_start SET PATTERN COMMAND...: start the command, record its
# instructions and peak memory once a line matches, and leave it as $STARTED.
measure_start() {
	local set=$1 pattern=$2 output line instructions rest

	shift 2
	exec {output}< <(exec "$@" 2>start.log)
	STARTED=$!
	while read -r -u "$output" line; do
		# shellcheck disable=SC2053 # a pattern
		[[ $line == $pattern ]] || continue
		read -r instructions rest </proc/$STARTED/schedstat
		awk -v instructions="$instructions" '$1 == "VmHWM:" {
			print "instructions", instructions
			print "kilobytes", $2
		}' /proc/$STARTED/status >"$OUT/$set"
		return
	done
	fail "$1 starts" "$(tail start.log)"
}

# measure_reader SET ARGUMENT...: record its instructions and peak memory, and its output.
measure_reader() {
	local report=$OUT/$1.out

	progress "${*:2}"
	python3 -c '
import os, subprocess, sys
with open(sys.argv[1], "w") as report:
	child = subprocess.Popen(sys.argv[2:], stdout=report)
_, status, usage = os.wait4(child.pid, 0)
print("instructions", int((usage.ru_utime + usage.ru_stime) * 1e9))
print("own_instructions", int(usage.ru_utime * 1e9))
print("kilobytes", usage.ru_maxrss)
sys.exit(status != 0)' "$report" "$MEMALLOC" "${@:2}" >"$OUT/$1" ||
		fail "${*:2} ends well"
}

# cost COMMAND...: print the instructions of all its processes. The guest's clock
# counts them.
cost() {
	local group=/sys/fs/cgroup/cost

	mkdir $group
	(echo 0 >$group/cgroup.procs && "$@" >cost.out 2>cost.err) ||
		fail "$1 runs" "$(tail -n 5 cost.err)" >&2
	awk '$1 == "usage_usec" { print $2 "000" }' $group/cpu.stat
	wait_until rmdir $group 2>/dev/null
}

measure_census() {
	measure_reader "$1" census --format json "${@:2}"
}

# show_census SET: a line of the figures that measure_census recorded.
show_census() {
	local pages

	pages=$(awk '$1 == "present" { sum += $2 } END { print sum }' /proc/zoneinfo)
	printf '%-14s %5d instructions a page of RAM, %4d MB, %d passes\n' "$1" \
		$(($(figure "$1" instructions) / pages)) $(($(figure "$1" kilobytes) / 1000)) \
		"$(jq .passes "$OUT/$1.out")"
}
