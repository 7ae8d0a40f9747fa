# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes
# gate: 6.1
#
# The server of a probed file stalls. The reader can still be killed, and the host
# can still fork.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

modprobe -q fuse
if [ ! -e /dev/fuse ]; then
	skip "$CASE" "this kernel has no FUSE"
	exit 0
fi
load_memalloc start=0
: >served
"$PROGRAMS/fuse_file" serve "$PROGRAMS/heap_calls_static" served &
server=$!
wait_until test -s served

# As it removes a probe, the kernel looks at every mapping of the file.
# shellcheck disable=SC2016 # for the inner shell
"$MEMALLOC" -i 60 --uprobes -- sh -c 'echo $$ >target; ./served family; exec "$1" map served' \
	- "$PROGRAMS/fuse_file" >report 2>errors &
tracker=$!
check "a program runs from FUSE" wait_until test -e mapped
echo 1 >/proc/sys/vm/drop_caches

# While forks wait, only a process that is there already can end the stall.
mkfifo ended
exec {ended}<>ended
{ read -r -t 30 -u "$ended" || echo stuck >stuck; kill -CONT $server; } &
watchdog=$!
kill -STOP $server
kill -KILL $tracker
wait $tracker 2>/dev/null
env true
echo >&"$ended"
wait $watchdog
check "the reader ends, and a fork succeeds, while the server stalls" test ! -e stuck

kill "$(<target)"
wait_until umount served 2>/dev/null
check "and the module unloads" wait_until rmmod memalloc
