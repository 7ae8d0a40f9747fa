# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# However the reader ends, it prints a last report and leaves nothing behind.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

reader -d 2 -i 1 -t 1
check_ending "the duration ends it"
check_eq "the first line names the kernel" \
	"Attaching to kernel allocators, Ctrl+C to quit." "${out%%$'\n'*}"

for signal in INT TERM; do
	start_reader -i 60
	end_reader "$signal"
	check_ending "SIG$signal ends it"
done

sleep 600 &
sleeper=$!
start_reader -i 60 --kernel -p "$sleeper"
kill "$sleeper"
end_reader
check_ending "the end of the process ends it"

start_reader -i 60 --kernel -- bash -c 'echo $$ >workload; exec sleep 600'
wait_until test -s workload
end_reader TERM
check "a workload ends with the reader" test -s workload -a ! -e "/proc/$(<workload)"

"$MEMALLOC" -i 60 2>pipe.err | read -r _
check_eq "a closed pipe ends it quietly" "0 " "${PIPESTATUS[0]} $(<pipe.err)"
check "and it unloads the module" test ! -e /sys/module/memalloc

"$MEMALLOC" -i 60 --package -o endless 2>pipe.err | read -r _
check_match "a package that it cuts short says so" 'cut short when its standard output closed' \
	"$("$MEMALLOC" report endless.tar.gz)"

# The module's folder appears before its init has run.
"$MEMALLOC" -i 60 >/dev/null &
until [ -e /sys/module/memalloc ] || ! kill -0 $!; do :; done
kill -KILL $!
wait $! 2>/dev/null
reader --kernel -- true
check_ending "after SIGKILL during the load, the next reader unloads the module"

echo good >report
start_reader -i 60 -o report
end_reader KILL 2>/dev/null
check_match "SIGKILL leaves the module idle" '^state: +idle$' \
	"$(</proc/memalloc/status)"
check_eq "and the old file in place" good "$(<report)"
start_reader -i 60
end_reader INT
check_status "the next reader uses that module" 0
check "and unloads it in the first one's stead" test ! -e /proc/memalloc

start_reader -i 60
"$MEMALLOC" -i 60 >second.out 2>/dev/null &
wait_until test -s second.out
end_reader INT
check_eq "a reader says nothing of a module that another still reads" "0 " "$status $err"
kill $! 2>/dev/null
wait $!
check "and the last one unloads it" test ! -e /proc/memalloc

load_memalloc start=0
reader -d 1
check "a module that a person loaded stays" test -e /proc/memalloc
