# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
#
# On a busy network, the service loses nothing that its alert counts.

quiet=$(sed -n 's/.*lost_events_total{reason!="\([a-z_]*\)"}.*/\1/p' \
	"$SRC/packaging/memalloc.rules.yml")
"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom
check "the network is kept busy" stress-ng -q --udp 2 --sock 2 --sockmany 1 --mmap 1 -t "$(by_length 4 10 120)"
rm state/memalloc.prom
wait_until test -s state/memalloc.prom
check_eq "every loss that would alert is zero" "0 0 0 0" \
	"$(awk -v quiet="\"$quiet\"" '/^memalloc_lost_events_total/ && !index($0, quiet) { print $2 }' \
		state/memalloc.prom | xargs)"
kill -TERM $service
check "it ends well" wait $service
