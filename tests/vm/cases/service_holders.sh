# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: nothing
#
# By default the service sees pinned and shared memory, and finds a holder among more
# processes than one reading visits.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

has_metric() {
	grep -Eqs "^memalloc_$1$" state/memalloc.prom
}

mkfifo never
start crowd bash -c 'for i in {1..300}; do read -r <>never & done; echo held; wait'
"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom

insmod "$MODULES/oversights.ko"
while dd if=/dev/zero of=/dev/oversights bs=256K count=1 status=none; do
	sleep 0.2
done &
pinner=$!
check "pages that a driver pins are a leak" wait_until \
	has_metric 'leak_bytes_per_hour\{.*command="dd"\} [0-9]{9,}'
kill $pinner

start files "$HOLD" memfd 80
check "memfds have their holder" wait_until has_metric \
	"holder_bytes\{holder=\"memfd \(pid ${PIDS[files]}\) in /files\",cgroup=\"/files\",kind=\"memfds\"\} $((80 << 20))"
start queues "$HOLD" unix_stream 60
check "so have sockets' buffers" wait_until has_metric \
	'holder_bytes\{.*cgroup="/queues",kind="sockets"\} [4-7][0-9]{7}'
start pair "$HOLD" shared 16 fork
wait_until has_metric 'holder_bytes\{holder="cgroup /pair".*'
seen=0
for ((i = 0; i < 6; i++)); do
	sleep 1
	has_metric "holder_bytes\{holder=\"cgroup /pair\",.*kind=\"shared_mappings\"\} $((16 << 20))" &&
		has_metric 'holder_bytes\{.*cgroup="/queues",kind="sockets"\} [4-7][0-9]{7}' &&
		seen=$((seen + 1))
done
check_eq "those stay, and what two processes share stays their cgroup's, whoever's turn it is" 6 $seen

# Prints the MiB of anonymous memory that each holder in a cgroup has, rounded down to
# a multiple of 4, since the program has a little of its own.
anonymous_in() {
	grep "^memalloc_holder_bytes{.*cgroup=\"/$1\",kind=\"anonymous\"}" state/memalloc.prom |
		awk '{ print 4 * int($NF / 2^22) }' | xargs
}

start sharing "$HOLD" anonymous 40 fork
start copying "$HOLD" anonymous 24 copy
start last "$HOLD" anonymous 20
wait_until has_metric 'holder_bytes\{.*cgroup="/last",kind="anonymous"\} 2[0-9]{7}'
check_eq "pages that a child shares with its parent count once" 40 "$(anonymous_in sharing)"
check_eq "those that it has copied are its own" "24 24" "$(anonymous_in copying)"
check_match "report --by holder lists them" '80.0 MiB  memfd .*: 80 memfds' \
	"$("$MEMALLOC" report state --by holder)"
kill -TERM $service
check "it ends well" wait $service
stop_all
