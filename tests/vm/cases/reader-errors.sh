# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# Each error is one line with its cause and cure, status 2, and nothing loaded.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

cp "$MEMALLOC" /tmp/memalloc
MEMALLOC=setpriv reader --reuid 65534 /tmp/memalloc
check_refusal "not root" 'needs root.*sudo'
MEMALLOC=setpriv reader --bounding-set -sys_module /tmp/memalloc
check_refusal "root in a container" 'CAP_SYS_MODULE.*outside'

MEMALLOC_MODULE='' reader
check_refusal "no module for this kernel" 'installed for kernel .*make install'
MEMALLOC_MODULE=absent.ko reader
check_refusal "no such module file" 'absent.ko, which is not there'
MEMALLOC_MODULE=$MODULES/hunts.ko reader
check_refusal "some other module" 'is not the memalloc module'
check "which is not loaded" test ! -e /sys/module/hunts
LC_ALL=C sed 's/vermagic=[0-9]\([^ ]*\) SMP/vermagic=2\1 XMP/' \
	"$MEMALLOC_MODULE" >other.ko
MEMALLOC_MODULE=other.ko reader
check_refusal "a module for another kernel" 'built for kernel 2\..*make install'

reader --kernel -p 4194303
check_refusal "no such pid" 'pid 4194303 does not exist'
reader --kernel -- ./absent
check_refusal "a workload that is not there" 'absent: No such file.*PATH'
reader --kernel -- /etc/passwd
check_refusal "a workload that cannot run" 'Permission denied.*permissions'
reader -t 1001
check_refusal "a value out of range" '--top must be from 1 to 1000'
reader -d 2 -i 3
check_refusal "an interval above the duration" 'must not be above --duration'
reader --cgroup /absent
check_refusal "a filter that the module refuses" '/absent'
reader -o absent/report
check_refusal "an unwritable -o" 'cannot write absent/report: No such'

mkdir full
mount -t tmpfs -o size=4k none full
echo good >full/report
reader -i 60 -o full/report --kernel -- true
check_refusal "a full disk" 'No space left'
check_eq "leaves the good file, and no other" "report good" \
	"$(ls -A full) $(<full/report)"
umount full
