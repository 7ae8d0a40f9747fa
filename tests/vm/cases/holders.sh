# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: version arch
# limit: 300
# gate: 6.1
#
# leaks blames who holds the memory that grows, and not who allocated it.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

TO_FILE='task_struct.files > files_struct.fdt > fdtable.fd > file'

# check_holder WHAT KIND DETAIL WAY: a stack has that process for its holder, by that way.
check_holder() {
	check_match "$1" "^$2 \\(pid ${PIDS[$2]}\\) in /$2$3 by $4" "$lines"
}

for kind in netlink zombies timer memfd; do
	start $kind "$HOLD" $kind 1 drip
done
hoard listed 1
while sleep 0.1; do
	echo listed 1 >/sys/module/hoard/parameters/add
done &
reader leaks -d 6 --settle 0 -t 100 --package -o held
echo "$out" >"$OUT/$CASE.txt"
check_match "the second line names a holder" '^Holder: (memfd|netlink|zombies) \(pid' "$(sed -n 2p <<<"$out")"
"$MEMALLOC" report held.tar.gz --format json >report.json
lines=$(jq -r '.stacks[] | select(.holder) | "\(.holder) by \(.held_by)"' report.json)
check_holder "a daemon that never reads its socket" netlink ': NETLINK socket:\[[0-9]+\]' \
	"$TO_FILE.private_data > socket.sk > sock.sk_receive_queue > sk_buff$"
check_holder "a parent that never waits" zombies ': [0-9]+ zombies' 'task_struct.children > task_struct$'
check_holder "a process whose threads make timers" timer '' 'task_struct.signal > signal_struct.posix_timers'
check_holder "a receiver that never closes" memfd ': [0-9]+ descriptors' "$TO_FILE"
check_match "a driver's list" "^module hoard by $(variable hoard_pending)$" "$lines"
check_no_match "no sender or thread is blamed" 'sender|worker' "$lines"
check_eq "no finding has two holders" 1 "$(jq '[.stacks[] | select(.trend.finding and .holder)] |
	group_by(.trend.finding) | map(map(.holder | sub(" in /.*"; "")) | unique | length) | max' report.json)"

reader leaks -d 3 --settle 0 --no-scan
check_no_match "--no-scan reads no memory" '^(Holder:|holder|held_by) ' "$out"
kill $!

census --cache skbuff_head_cache --by holder
check_json "a census names it too" ".holders[0].name == \"netlink (pid ${PIDS[netlink]}) in /netlink\" and
	(.shapes[0].holder | test(\": NETLINK socket\"))"
stop_all

# The kernel keeps the last namespace that has ended, and that points to its neighbour.
unshare -n sleep 1000 &
ended=$!
wait_until grep -qx sleep /proc/$ended/comm
: >pinned
unshare --net=pinned true
kill $ended
wait $ended
sleep 2
census --cache net_namespace
check_json "a namespace that has ended holds no other" \
	'[.shapes[].held_by[].way | select(test("defer_free_list.* > "))] == []'
umount pinned
