# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A run goes on for a daemon, and names the children that it does not wait for.

FIXTURE=$PROGRAMS/heap_family

track "$FIXTURE" daemon
check_owners "a daemon is followed to its end" \
	"leak_in_daemon heap 240000 60 main"
"$MEMALLOC" leaks "${WAY[@]}" -d 60 --settle 0 "$FIXTURE" daemon >report
check_eq "leaks follows it too" 1 $?
track --children "$FIXTURE" stray
check_owners "with --children, so is any child that outlives the program" \
	"leak_in_daemon heap 240000 60 main"

track sh -c 'sleep 1000 & echo $! >pid'
check_eq "without it, such a child is named and not waited for" \
	"descendants: 1 still running (pid $(<pid)); add --children to wait" \
	"$(blind_spots)"
kill "$(<pid)"
