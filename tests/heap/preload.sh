# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2016 # reader() sets status, out and err
#
# The preloaded library is exact, and the program cannot tell that it is there.

track "$PROGRAMS/heap_calls" family
check_method "a launched program"
track sh -c 'env "$@"; exit' - "$PROGRAMS/heap_calls" family
check_eq "its children are preloaded too" "a preloaded library. $FAMILY" "$(method) $(owners)"
track sh -c '"$@"; exit' - "$PROGRAMS/heap_calls_static" family
check_eq "one that is static is a blind spot without root" \
	"heap_calls_static: it is linked statically, so only uprobes can follow it, which need root" \
	"$(blind_spots)"
reader -- "$PROGRAMS/heap_calls_static" family
check_match "and as the workload it is refused" '^2 .*without root: it is linked statically' "$status $err"
reader -p $$
check_match "so is a running process" '^2 .*needs root' "$status $err"
check "memalloc can track memalloc" track "$READER" -i 60 -- "$PROGRAMS/heap_calls" family

# check_environment NAME COMMAND...: as it is in a program, and in its child.
check_environment() {
	local show=(sh -c 'env -u _ -u SHLVL | cksum; ls /proc/self/fd | xargs')

	check_eq "$1" "$("${@:2}" "$AS_USER" "${show[@]}")" \
		"$("${@:2}" "$MEMALLOC" -i 60 -- "${show[@]}" >all; sed -n '2,3p' all)"
}
check_environment "the environment and the descriptors are its own" env
check_environment "and so is an LD_PRELOAD" env LD_PRELOAD="$PROGRAMS/libheap_plugin.so"

for scene in strict filtered_fork; do
	track "$ANSWERS" $scene
	check_owners "seccomp does not stop it: $scene" "leak_early heap 700 1 main"
done
track "$ANSWERS" raw_fork
check_owners "a child that is killed has its own blocks, and not its parent's" "\
leak_early heap 700 1 main
leak_small heap 200 1 main"
GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 track "$ANSWERS" race
check_owners "threads that race for addresses count exactly" \
	"leak_in_race heap 444 4 whole" '^(leak|in)_'

track --wrappers start "$PROGRAMS/heap_detours" threads
check_owners "a thread's stack counts until it has ended and is joined or detached" \
	"leak_running mmap 1114112 1 main
leak_unjoined mmap 3342336 3 main" '^(leak|clean)_.* mmap'
track sh -c '"$1" large; "$1" large' - "$PROGRAMS/heap_detours"
check_match "a program that has ended is no part of the next one's peak" \
	'^Peak: 10.0 MiB' "$(<report)"

for way in syscall execveat; do
	track "$PROGRAMS/heap_detours" $way "$PROGRAMS/heap_calls" family
	check_owners "a program that $way() runs is tracked" "$FAMILY"
done
reader check --heap -- "$PROGRAMS/heap_detours" unseen_exec /bin/sleep 2
check_match "one that is run past the library is counted" \
	'^3 .*dropped \(processes\)' "$status ${out//$'\n'/ }"

for function in munmap free; do
	reader leaks --settle 0 "$PROGRAMS/heap_code" $function write churn
	check_match "with $function patched, growth is inconclusive" \
		"^3 .*$function was patched by the program" "$status ${out//$'\n'/ }"
done
track "$ANSWERS" wild
check_match "a program may write over the shared memory" '^Outstanding: ' "$(<report)"

# signal_reader SIGNAL: the workload does that, and then fills the ring many times.
signal_reader() {
	rm -f finished
	"$MEMALLOC" check --heap -- sh -c 'kill -"$1" $PPID; "$2" churn && touch finished' - \
		"$1" "$PROGRAMS/heap_detours" >report 2>errors &
	check "a program runs to its end after SIG$1 to its reader" wait_until test -e finished
}
signal_reader KILL 2>/dev/null
wait $! 2>/dev/null
signal_reader STOP
kill -CONT $!
wait $!
check_match "which then counts the programs that it has missed" 'dropped \(processes\)' "$(<report)"
"$MEMALLOC" check --heap -- "$PROGRAMS/heap_detours" stop_reader >report &
check "so does one that stops its reader midway" wait_until test -e churned
kill -CONT $!
wait $!
check_match "and each dropped event is counted" '^3 .* [0-9]{6,} events were dropped \(unread\)' \
	"$? $(xargs -0 <report | tr '\n' ' ')"
