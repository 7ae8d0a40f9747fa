# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# What "make demo" runs in the guest: a driver leaks, and the report names it.

show() {
	echo
	echo "# ${*##*/}"
	"$@"
}

echo "This is a QEMU guest, running Debian's Linux $(uname -r)."
# Otherwise the page cache of the reader's own libraries would rank first.
show insmod "$MEMALLOC_MODULE" user_pages=0
show insmod "$MODULES/leaky_driver.ko"
show "$MEMALLOC" -d 5 -i 5 -t 2 | tee report
show cat /proc/memalloc/modules
echo
check_match "the report names the leaking driver" \
	'^owner .*\[leaky_driver\]' "$(<report)"
