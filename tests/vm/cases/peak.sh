# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # jq's variables
# depends: version page-size
# gate: 6.1
#
# "memalloc peak" gives the exact figures of known mappings.

MIB=1048576
cp "$PROGRAMS/peak_maps" .
load_memalloc start=0

# One run holds every scene, so each is told from the others by its pid.
scenes=(nothing flash rule heap threads exec killed)
! kernel_has CONFIG_IA32_EMULATION || scenes+=(i386)
"$MEMALLOC" peak --format json -o all.json -- bash -c '
	for scene; do
		./peak_maps "$scene" &
		echo "$scene $!" >>pids
		wait
	done
	exit 7' - "${scenes[@]}" 2>all.err
check_eq "the command's status is passed on" 7 $?

declare -A mapped span resident
while read -r scene peaks brk rss; do
	mapped[$scene]=$peaks span[$scene]=$brk resident[$scene]=$rss
done < <(jq -rR --slurpfile all all.json 'split(" ") as [$scene, $pid] |
	$all[0].processes |
	map(select(.pid == ($pid | tonumber) and .command != "bash")) |
	[$scene, (map(.mapped_peak_bytes) | join(",")), .[0].brk_span_bytes,
	.[0].resident_peak_bytes] | join(" ")' pids)

check_eq "a mapping that lives for microseconds counts" \
	$((100 * MIB)) "${mapped[flash]}"
check_eq "lengths count as passed, over other mappings, and never on failure" \
	$((1000001 + 9 * MIB)) "${mapped[rule]}"
check_eq "the span of brk counts" $((span[nothing] + 5 * MIB)) "${span[heap]}"
check_eq "threads share their process's sum" $((32 * MIB)) "${mapped[threads]}"
check_eq "exec starts afresh" "$((100 * MIB)),$((30 * MIB))" "${mapped[exec]}"
check "exec leaves the old resident size behind" \
	test "${resident[exec]}" -lt $((8 * MIB))
# The kernel adds a thread's page faults to the process's size 64 at a time.
check "a killed process keeps its resident peak" \
	test "${resident[killed]}" -gt $((31 * MIB - 64 * PAGE)) -a \
	"${resident[killed]}" -lt $((40 * MIB))
if kernel_has CONFIG_IA32_EMULATION; then
	check_eq "32-bit calls count" $((8 * MIB)) "${mapped[i386]}"
else
	skip "32-bit calls count" "the fixture makes them on x86 only"
fi
check_eq "the total is the largest peak plus the largest span" \
	"total: $(((100 * MIB + span[heap]) / 1024)) kB" "$(tail -n 1 all.err)"

# tree_mib SCENE: the simultaneous peak, rounded down to 64 MiB.
tree_mib() {
	[[ $("$MEMALLOC" peak ./peak_maps "$1" 2>&1) =~ ([0-9]+)\ bytes\ mapped ]]
	echo $((BASH_REMATCH[1] / MIB & ~63))
}
check_eq "processes alive together add up" 256 "$(tree_mib together)"
check_eq "processes that take turns do not" 64 "$(tree_mib in-turn)"
check_eq "an address space shared by vfork counts once" 256 "$(tree_mib share)"

"$MEMALLOC" peak -o crowd.txt -- ./peak_maps crowd 2>crowd.err
check_eq "each of 300 short processes has its row" "$(seq 307200 -1024 0)" \
	"$(awk '$NF == "peak_maps" { print $2 }' crowd.txt)"
check_eq "the file holds the same report" "$(<crowd.err)" "$(<crowd.txt)"

check_match "processes that do not fit are counted" \
	'^Processes not followed: 2\. The totals are lower bounds' \
	"$("$MEMALLOC" peak --max-processes 3 ./peak_maps together 2>&1)"

"$MEMALLOC" peak -- ./missing 2>missing.err
check_eq "a missing command gives 127" 127 $?
check_no_match "and no total" '^total' "$(<missing.err)"

"$MEMALLOC" peak -- bash -c 'sleep 60 & kill -TERM $PPID; wait' 2>term.err
check_eq "a signal is passed to the command" 143 $?
check_match "a process that outlives it has a row" '\(still running\)$' \
	"$(<term.err)"

# The file by itself, with room for two rows.
exec 3<>/proc/memalloc/peak
for bad in "start slots=0" "start records=x" "start colour=1" stop "next 1"; do
	check_fails "'$bad' is refused" eval 'echo "$bad" >&3' 2>/dev/null
done
echo "start records=2" >&3
./peak_maps in-turn
echo stop >&3
echo next >&3
text=$(cat <&3)
check_match "rows that do not fit are counted" '^peak .* dropped=3$' "$text"
check_match "and the totals still hold" \
	"^total mapped_peak_bytes=$((64 * MIB)) .* processes=5 missed=0$" "$text"
check_fails "an open file keeps the module loaded" rmmod memalloc 2>/dev/null
exec 3>&-
unload_memalloc
