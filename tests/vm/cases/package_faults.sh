# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A recording outlasts kill -9 and a full disk.

# lost_at_most_one NAME DATABASE REPORTS
lost_at_most_one() {
	local printed stored

	printed=$(grep -c '^Memory Allocate' "$3")
	stored=$("$MEMALLOC" report "$2" --format json | jq .recording.interval)
	check_match "$1" '^[01]$' $((printed - ${stored:-999}))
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
