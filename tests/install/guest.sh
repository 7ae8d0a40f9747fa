# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Uses the memalloc that is installed under $INSTALLED_IN, as its users would.

unset MEMALLOC_MODULE
PATH=$INSTALLED_IN/sbin:$PATH
rm -r /lib/modules
ln -s /usr/lib/modules /lib/modules

check_fails "nothing is loaded yet" test -e /sys/module/memalloc
check_match "the reader finds the module, and reports" '^Outstanding: ' \
	"$(memalloc -d 1)"
check_fails "the reader unloads what it loaded" test -e /sys/module/memalloc

check_match "the reader finds its library" '^Tracked by a preloaded library' "$(memalloc ls)"

# The hunt that README.md shows.
insmod "$MODULES/hunts.ko"
while echo receive 40 >/sys/module/hunts/parameters/run; do sleep 0.1; done 2>/dev/null &
next=$(memalloc doctor -d 10 | sed -n 's/^Next: //p')
check_eq "doctor names the cache" "memalloc leaks --cache kmalloc-2k" "$next"
$next -d 10 --settle 1 --package -o hunt >/dev/null
check_eq "its command finds a leak" 1 $?
kill $!
wait $!
rmmod hunts
check_match "whose package leads to the line" ' hunt_consume\+.*hunts\.c:[0-9]+$' \
	"$(MEMALLOC_DEBUG_PATH=$MODULES memalloc report hunt.tar.gz --source --format paste)"
if [ -e "$INSTALLED_IN/share/memalloc/report.html" ]; then
	check "the reader finds its page" memalloc report hunt.tar.gz -o hunt.html
else
	skip "the reader finds its page" "it was built without make web"
fi

check "modprobe loads it" modprobe memalloc top=2
check_match "the module reports" '^Top 2 stacks' "$(</proc/memalloc/top)"
check "modprobe unloads it" modprobe -r memalloc

check "the manual is there" compgen -G "$INSTALLED_IN/share/man/man8/memalloc.8*"
check "the completion is there" \
	test -s "$INSTALLED_IN/share/bash-completion/completions/memalloc"
check_match "the unit names the installed reader" \
	"^ExecStart=$INSTALLED_IN/sbin/memalloc " \
	"$(cat "$INSTALLED_IN/lib/systemd/system/memalloc.service")"
