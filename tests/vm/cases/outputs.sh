# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# The commands that need the module keep to the rules for output files, which
# tests/host/outputs.sh tries in detail.

# refused NAME REGEX ARGUMENT...
refused() {
	timeout 10 "$MEMALLOC" "${@:3}" >/dev/null 2>errors
	check_match "$1" "^2 .*$2" "$? $(<errors)"
}

umask 022
protected=$(</proc/sys/fs/protected_symlinks)
load_memalloc start=0
echo 0 >/proc/sys/fs/protected_symlinks
mkdir safe
mkdir -m 1777 shared
echo precious >safe/victim
ln -s ../safe/victim shared/link
ln -s ../safe shared/way
chown -h 65534 shared/link shared/way

for command in '' leaks check kmem peak io; do
	name=${command:-the main command}
	# shellcheck disable=SC2206 # The main command has no word.
	words=($command)
	refused "$name follows no planted link" 'another user' \
		"${words[@]}" -o shared/link -- true
	cp /bin/true program
	refused "$name spares the program that it runs" 'would replace' \
		"${words[@]}" -o program -- ./program
done
refused "nor do the service's metrics" 'another user' \
	service --folder state --prometheus shared/link
refused "nor does its folder" 'another user' service --folder shared/way/state
check_eq "nothing was written behind the links" "victim precious" \
	"$(ls -A safe) $(<safe/victim)"

old=state/service-20200101T000000Z.tar.gz
echo recording >$old
ln -s $old metrics
refused "the metrics spare the service's recordings" 'would replace' \
	service --folder state --prometheus metrics
check_eq "which stay whole" recording "$(<$old)"
rm $old

"$MEMALLOC" -o top.txt --kernel -- true >/dev/null
"$MEMALLOC" kmem -o kmem.txt -- true >/dev/null
"$MEMALLOC" peak -o peak.txt -- true 2>/dev/null
"$MEMALLOC" io -o io.txt -- true >/dev/null
check_eq "only the reports that can hold addresses are private" "600 600 644 644" \
	"$(stat -c %a {top,kmem,peak,io}.txt | xargs)"

rm -f state/memalloc.prom
"$MEMALLOC" service --folder state -i 1 &
wait_until test -e state/memalloc.prom
check_eq "the service's open recording is private" 600 "$(stat -c %a state/*.db)"
kill -TERM $!
wait $!
check_eq "so is its package, but not its metrics" "600 644" \
	"$(stat -c %a state/*.tar.gz state/memalloc.prom | xargs)"
unload_memalloc
echo "$protected" >/proc/sys/fs/protected_symlinks
