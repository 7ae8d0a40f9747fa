# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1
# smp: 2,maxcpus=255
# mem: 320G
# qemu: -object memory-backend-ram,id=ram,size=320G,reserve=off -machine memory-backend=ram
#
# With 320 GiB and 255 possible CPUs, the defaults see every allocator and lose
# nothing. The guest takes 6 GB of the host's memory.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

check_eq "the guest is large" "0-254 31" \
	"$(</sys/devices/system/cpu/possible) $(awk '/^MemTotal/ { print int($2 / 10485760) }' /proc/meminfo)"
insmod "$MODULES/situations.ko"

"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom
situation pages 100000
situation burst 100000
"$PROGRAMS/containers" 0 200
check_eq "the service sees every allocator" "on on on on 0" \
	"$(for key in slab page vmalloc percpu blind_spots; do status_of $key; done | xargs)"
check_nothing_lost
echo "The service takes $(status_of memory_bytes) bytes."
check "it takes less than half of 64 MB" test "$(status_of memory_bytes)" -lt $((32 << 20))
kill -TERM $service
check "it ends well" wait $service
situation free

load_memalloc top=0 "pid=$BASHPID"
situation pages 100000
check_eq "exact tracking counts every page" "$((100000 * PAGE)) 100000" "$(held page run_pages)"
check "in less than 64 MB" test "$(status_of memory_bytes)" -lt $((64 << 20))
check_nothing_lost
unload_memalloc
situation free

insmod "$MODULES/leaky_driver.ko"
reader leaks -d 4 --settle 1
check_status "leaks finds a leak" 1
check_eq "and names it" growing "$(field verdict leaky_submit)"
check_no_match "with no blind spot" '^Blind spot' "$out"
