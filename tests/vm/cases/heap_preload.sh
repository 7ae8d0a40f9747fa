# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes arch page-size sanitizers races
# limit: 400
# parallel: yes
# gate: debug
#
# The preloaded library is exact, and the program cannot tell that it is there.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

track "$PROGRAMS/heap_calls" family
check_eq "a launched program is preloaded" "a preloaded library." "$(method)"
track --uprobes "$PROGRAMS/heap_calls" family
check_eq "unless that is declined" "uprobes. $FAMILY" "$(method) $(owners .)"
mkdir packaged
install -m 755 "$MEMALLOC" packaged
install -m 644 "${MEMALLOC%/*}/libmemalloc_heap.so" packaged
MEMALLOC=packaged/memalloc track true
check_eq "the library needs no x bit" "a preloaded library." "$(method)"
track sh -c '"$@"; exit' - "$PROGRAMS/heap_calls_static" family
check_match "a static child is left to the breakpoints" '^a preloaded library, and by uprobes' "$(method)"
track sh -c 'env "$@"; exit' - "$PROGRAMS/heap_calls" family
check_eq "any other child is preloaded too" "a preloaded library. $FAMILY" "$(method) $(owners)"

# check_environment NAME COMMAND...: as it is in a program, and in its child.
check_environment() {
	local show=(sh -c 'env -u _ -u SHLVL | cksum; ls /proc/self/fd | xargs')

	check_eq "$1" "$("${@:2}" "${show[@]}")" \
		"$("${@:2}" "$MEMALLOC" -i 60 -- "${show[@]}" >all; sed -n '2,3p' all)"
}
check_environment "the environment and the descriptors are its own" env
check_environment "and so is an LD_PRELOAD" env LD_PRELOAD="$PROGRAMS/libheap_plugin.so"

if kernel_has CONFIG_SECCOMP; then
	track "$ANSWERS" strict
	check_owners "strict seccomp does not stop it" "leak_early heap 700 1 main"
else
	skip "strict seccomp does not stop it" "this kernel has no seccomp"
fi
track "$ANSWERS" raw_fork
check_owners "a child that is killed has its own blocks, and not its parent's" "\
leak_early heap 700 1 main
leak_small heap 200 1 main"
GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 track "$ANSWERS" race
check_owners "threads that race for addresses count exactly" \
	"leak_in_race heap 444 4 whole" '^(leak|in)_'

# shellcheck disable=SC2016 # for the inner shell
{ "$MEMALLOC" -i 60 -- sh -c 'kill -KILL $PPID; until [ -e go ]; do sleep 0.1; done
	for i in $(seq 3000); do x=$i$i; done; "$1" many && touch done' - "$ANSWERS" >report; } 2>errors
check "the module goes without the program's help" wait_until rmmod memalloc 2>/dev/null
touch go
check "and the program goes on without it" wait_until test -e "done"
