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

check "modprobe loads it" modprobe memalloc top=2
check_match "the module reports" '^Top 2 stacks' "$(</proc/memalloc/top)"
check "modprobe unloads it" modprobe -r memalloc

check "the manual is there" compgen -G "$INSTALLED_IN/share/man/man8/memalloc.8*"
check "the completion is there" \
	test -s "$INSTALLED_IN/share/bash-completion/completions/memalloc"
check_match "the unit names the installed reader" \
	"^ExecStart=$INSTALLED_IN/sbin/memalloc " \
	"$(cat "$INSTALLED_IN/lib/systemd/system/memalloc.service")"
