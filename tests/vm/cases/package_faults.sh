# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# A recording outlasts kill -9 and a full disk.

# lost_at_most_one NAME DATABASE REPORTS
lost_at_most_one() {
	local printed stored

	printed=$(grep -c '^Memory Allocate' "$3")
	stored=$("$MEMALLOC" report "$2" --format json | jq .recording.interval)
	check_match "$1" '^[1-9][0-9]* [01]$' "$stored $((printed - stored))"
}

"$MEMALLOC" --package -o killed --allocators percpu >killed.txt &
wait_until grep -q Report-2 killed.txt
kill -KILL $!
wait $! 2>/dev/null
lost_at_most_one "kill -9 loses at most the last interval" killed.db killed.txt
check_match "the report says that it was cut short" 'cut short' \
	"$("$MEMALLOC" report killed.db)"
unload_memalloc

mkdir disk
mount -t tmpfs -o size=8M none disk
"$MEMALLOC" --package -o disk/full -d 60 --allocators percpu >full.txt 2>errors &
reader=$!
wait_until grep -q Report-2 full.txt
# Twice, in case the first found room held by a journal.
cat /dev/zero >disk/filler 2>/dev/null
cat /dev/zero >>disk/filler 2>/dev/null
wait $reader
check_eq "a full disk is an error" 2 $?
check_match "which names the cause" 'disk is full' "$(<errors)"
check_match "and what is left" 'stays in disk/full.db' "$(<errors)"
check "the module is gone" test ! -e /proc/memalloc
lost_at_most_one "a full disk loses at most the last interval" disk/full.db full.txt

"$MEMALLOC" --package -o disk/none -d 1 >/dev/null 2>errors
check_eq "a disk that is full from the start is refused" 2 $?
check_eq "and gets no file" "filler full.db" "$(cd disk && shopt -s dotglob && echo *)"
umount disk

FIXTURE=/sys/module/kmem_load/parameters

# hits RECORDING: how often the fixture has called kmalloc.
hits() {
	"$MEMALLOC" kmem -l 1000 -i "$1" --caller --format json 2>/dev/null |
		jq '[.slab.callers[] | select(.caller | test("^load_kmalloc")).hits] | add'
}

has_all_hits() {
	[ "$(hits "$1")" = 100 ]
}

insmod "$MODULES/kmem_load.ko"
"$MEMALLOC" kmem --slab --package -o counts 2>errors &
wait_until grep -q Counting errors
echo 1 >$FIXTURE/run
wait_until has_all_hits counts.db
kill -KILL $!
wait $! 2>/dev/null
check_eq "kmem's counts outlast kill -9" 100 "$(hits counts.db)"
check_match "kmem says that they were cut short" 'cut short' \
	"$("$MEMALLOC" kmem -i counts.db)"
check_eq "they hold no address" 0 \
	"$(sqlite3 counts.db "SELECT sum(text LIKE '% ip=%') FROM attachments")"
rmmod kmem_load

mount -t tmpfs -o size=8M none disk
"$MEMALLOC" kmem --slab --package -o disk/counts >counts.txt 2>errors &
reader=$!
wait_until "$MEMALLOC" kmem -i disk/counts.db &>/dev/null
cat /dev/zero >disk/filler 2>/dev/null
cat /dev/zero >>disk/filler 2>/dev/null
wait_until grep -q 'disk is full' errors
kill -TERM $reader
wait $reader
check_eq "a full disk is an error for kmem too" 2 $?
check_match "which still prints its report" '^Counted for' "$(<counts.txt)"
check_match "and says what is left" 'stays in disk/counts.db; memalloc kmem -i reads it' \
	"$(<errors)"
check_match "which opens" 'cut short' "$("$MEMALLOC" kmem -i disk/counts.db)"
umount disk

# killed_early ARGUMENT...: its recording opens, long before it would have ended.
killed_early() {
	local reader

	"$MEMALLOC" "$1" --package -o "$1" --allocators percpu "${@:2}" &>/dev/null &
	reader=$!
	wait_until "$MEMALLOC" report "$1.db" &>/dev/null
	kill -KILL $reader
	wait $reader 2>/dev/null
	check_match "$1 outlasts kill -9" 'cut short' "$("$MEMALLOC" report "$1.db" 2>&1)"
}

killed_early leaks -d 60
killed_early check -n 100 -- sleep 0.2
unload_memalloc
