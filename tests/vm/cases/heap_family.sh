# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: uprobes
# limit: 300
# gate: 6.1
#
# Descendants are watched, or the report says that they are not.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

FIXTURE=$PROGRAMS/heap_family

# watch_workers OPTION...: every worker leaks twice.
watch_workers() {
	attach "$SERVER_PID" "$@"
	ask_server 2
	kill -INT "$TRACKER"
	wait "$TRACKER"
}

load_memalloc start=0

start_server "$FIXTURE" workers 2
watch_workers --children
check_owners "--children covers those that already run" \
	"leak_in_worker heap 6000 6 main"
check_eq "and leaves no blind spot" none "$(blind_spots)"

workers=$(busybox pidof heap_family | tr ' ' '\n' | grep -vx "$SERVER_PID" | sort -n |
	xargs)
unwatched="descendants: 3 not watched (pid ${workers// /, }); add --children"
watch_workers
check_owners "without it they are left alone" ""
check_eq "and the report names them and the flag" "$unwatched" "$(blind_spots)"
watch_workers --kernel
check_eq "as it does for kernel memory" "$unwatched" \
	"$(blind_spots | grep ^descendants)"
end_server

start_server "$FIXTURE" workers 199
watch_workers --children
check_owners "200 descendants are covered" "leak_in_worker heap 400000 400 main"
end_server

# shellcheck disable=SC2016 # for the inner shell
check "the reader may itself be a descendant" \
	sh -c '"$1" -d 1 -p $$ --children >report; exit $?' - "$MEMALLOC"

WAY=(--uprobes)
# shellcheck source=tests/heap/daemons.sh
. "$SRC/tests/heap/daemons.sh"
