# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# A closed standard output ends no workload, and cuts no package short.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

# unread NAME ARGUMENT...: run it into a pipe that is closed from the start.
unread() {
	rm -f finished
	"$MEMALLOC" "${@:2}" 2>errors 1>&"$pipe"
	check_eq "$1" "0 finished" "$? $(ls finished 2>&1)"
}

exec {pipe}> >(:)
wait $!
load_memalloc start=0
workload=(-- sh -c 'sleep 0.5; : >finished')

unread "a workload outlasts the pipe" "${workload[@]}"
unread "with --kernel and --package too" --kernel --package -o whole "${workload[@]}"
check_match "and the package is whole" 'Workload: sh exited with status 0$' \
	"$("$MEMALLOC" report whole.tar.gz)"
for command in kmem "io --events" peak "check --heap --uprobes -Z 2"; do
	# shellcheck disable=SC2086 # several words
	unread "and under $command" $command "${workload[@]}"
done
rm finished
"$MEMALLOC" leaks --settle 0 "${workload[@]}" 2>errors 1>&"$pipe"
check "and under leaks" test -e finished

"$MEMALLOC" -d 2 -o timed 1>&"$pipe"
check_match "a file gets the whole duration" 'Report-2 ' "$(<timed)"
