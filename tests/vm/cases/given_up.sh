# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1 7.3
# mem: 2G,maxmem=3G
# qemu: -device virtio-balloon-pci -object memory-backend-ram,id=extra,size=1G -device virtio-mem-pci,id=plug,memdev=extra,requested-size=256M
# append: memhp_default_state=online
#
# Pages that go to the hypervisor, through a balloon or virtio-mem, are no leak.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

total_mb() {
	awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo
}

# total_is TEST MB
total_is() {
	test "$(total_mb)" "$1" "$2"
}

boot=$(total_mb)
modprobe -a virtio_balloon virtio_mem
check "memory is plugged in" wait_until total_is -ge $((boot + 250))
whole=$(total_mb)

load_memalloc top=0
ask_qemu "qom-set plug requested-size 192M"
check "virtio-mem takes some away" wait_until total_is -le $((whole - 64))
ask_qemu "balloon 1920"
check "so does the balloon" wait_until total_is -le $((whole - 64 - 128))
check_eq "none of it is held" "0 0" \
	"$(rows | sum_rows page 'balloon|alloc_contig_range')"
check "nor counted" test "$(status_of page_bytes)" -lt $((32 << 20))
check_nothing_lost
