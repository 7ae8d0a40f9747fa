# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version arch
# gate: 6.1
#
# Hidden kernel addresses stay hidden, and the reader needs no debugfs.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

RESTRICT=/proc/sys/kernel/kptr_restrict
ADDRESS='ffff[0-9a-f]{12}'

trap 'echo 0 >$RESTRICT' EXIT
load_memalloc top=0 statistics=slab,page,addresses
# Its init function is freed, which leaves a frame that kallsyms cannot name.
insmod "$MODULES/named_cache.ko"
# Counting each address for longer would only make the files longer.
echo stop >$FILES/control

echo 1 >$RESTRICT
check_match "root sees addresses at kptr_restrict=1" "^ +0x$ADDRESS " \
	"$(cat $FILES/top)"
check_match "in the statistics too" "^object at=0x$ADDRESS " \
	"$(cat $FILES/allocations)"

echo 2 >$RESTRICT
# shellcheck disable=SC2086 # one word a file
reports=$(cd $FILES && cat $REPORTS) || fail "every report can be read"
check_no_match "no file shows an address at kptr_restrict=2" "$ADDRESS" \
	"$reports"
check_eq "nor a page frame's number" at=0 \
	"$(awk '$1 ~ /^(live_)?frame$/ && $2 ~ /^at=/ { print $2 }' $FILES/allocations |
		sort -u)"
check_match "frames keep their names" \
	'^ +0x0+ named_cache_fill\+0x[0-9a-f]+ \[named_cache' "$reports"

if kernel_has CONFIG_DEBUG_FS; then
	umount /sys/kernel/debug
	trap 'echo 0 >$RESTRICT; mount -t debugfs none /sys/kernel/debug' EXIT
fi
echo slab,page >$FILES/statistics
echo start >$FILES/control
report=$("$MEMALLOC" -d 1 -t 20)
check_eq "the reader works without debugfs" 0 $?
check_match "it names frames" '^ +0x0+ [a-z_]+\S*\+0x[0-9a-f]+ \[kernel\]' \
	"$report"
check_no_match "it shows no address" "$ADDRESS" "$report"
