# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# A report leads with the answer, is also JSON, and has no figure that cannot be.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

export MEMALLOC_DEBUG_PATH=/nonexistent
SMALL=(--settle 0 -n 3 --module hunts -- sh -c "echo noise; echo small 1 >$HUNTS/run")

load_hunts
load_memalloc comm=nobody
check_match "an empty top says why" '^None\. Only what is allocated after' "$(</proc/memalloc/top)"
unload_memalloc

echo receive >$HUNTS/drip
reader leaks -d 4 --settle 0 --module hunts
check_match "four lines give the culprit, its rate, the holder, the confidence and the next step" \
	'^1 Leak: [0-9.]+ [KM]iB a minute, from hunt_receive\+0x[0-9a-f]+ \[hunts\]\.\|Holder: module hunts[^|]*\|Confidence: high; [^|]*\|Next: find why its objects stay in ' \
	"$status $(head -n 4 <<<"$out" | paste -sd '|')"
check_eq "one line begins with Leak" 1 "$(grep -c ^Leak: <<<"$out")"
check_eq "one says how to get files and lines" 1 \
	"$(grep -c '^For files and lines, install the debug information of hunts' <<<"$out")"

MEMALLOC_DEBUG_PATH=$MODULES reader leaks -d 4 --settle 0 --module hunts --format json --package -o hunt
check_eq "leaks gives JSON" "1 1 growing hunts" \
	"$status $(jq -r '"\(.recording.status) \(.stacks[0] | "\(.trend.verdict) \(.module)")"' <<<"$out")"
if kernel_has CONFIG_DEBUG_INFO; then
	check_match "with lines, unasked" 'hunt_receive.* .*hunts\.c:[0-9]+\.$' \
		"$(jq -r .recording.finding <<<"$out")"
else
	skip "with lines, unasked" "modules of this kernel have no debug information"
fi
reader report hunt.tar.gz
check_match "its package has the text" '^stack_info:' "$out"
check_match "and words for the taint" '^  Taint: [0-9]+ \(.*an out-of-tree module' "$out"
rmmod hunts
load_hunts

reader check --format json "${SMALL[@]}"
check_eq "check gives JSON, and its command's output goes aside" "1 1 high 5" \
	"$status $(jq -r '"\(.recording.status) \(.stacks[0].trend.confidence)"' <<<"$out") $(grep -c noise <<<"$err")"
reader check --heap --format json -- "$PROGRAMS/heap_answers" habits
check_eq "so does check --heap" "1 4" "$status $(jq .total.objects <<<"$out")"
reader doctor -d 1 --format json
check_eq "and doctor" "0 memalloc-doctor true number" \
	"$status $(jq -r '"\(.format) \(.module_usable) \(.kernel_bytes | type)"' <<<"$out")"

# A buffer that keeps being replaced is watched to the end, with no wait for late frees.
# shellcheck disable=SC2016 # for the other shell
bash -c 'while :; do text+=$(printf %4000s); sleep 0.05; done' &
reader leaks -d 5 --settle 0 -t 100 -p $!
kill $!
check_eq "what is held has an age" 0 "$(awk -v RS= '
	/\nalloc_count +[1-9]/ && /\nverdict/ { held++; bad += !/\noldest_age/ }
	END { print held ? bad : "nothing is held" }' <<<"$out")"

reader -i 60 --by command --kernel --allocators page -- dd if=/dev/zero of=file bs=1M count=8 status=none
check_eq "tmpfs is not reclaimable" "1 1" \
	"$(awk '$4 == "dd" { print ($1 + 0 >= 8 * 2 ^ 20), ($3 + 0 < 2 ^ 20) }' <<<"$out")"
