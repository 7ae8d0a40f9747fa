# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# depends: version
# limit: 300
# mem: 1G,slots=1,maxmem=3G
# append: memhp_default_state=online_kernel hugetlb_free_vmemmap=on
# qemu: -object memory-backend-ram,id=extra,size=1G
#
# A scan calls nothing lost that only a page table knows, or that new RAM holds.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"

# can_fill KIND: this kernel makes one.
can_fill() {
	timeout 5 "$PROGRAMS/filler" "$1" 1 2>/dev/null | grep -q full
}

# scan_filler KIND COUNT OWNER: scan while filler holds them, and count that owner's pages.
scan_filler() {
	if ! can_fill "$1"; then
		skip "$1 are not lost" "this kernel makes none"
		return
	fi
	scan_to_json check --repeat 1 --warm-up 0 --keep-caches -- sh -c \
		"setsid $PROGRAMS/filler $1 $2 >said & echo \$! >pid; until [ -s said ]; do sleep 0.1; done"
	check "$1 have pages" test "$(pages_under "$3")" -ge "$2"
	check_nothing_is_lost "and are not lost"
	check_status "which is clean" 0
	kill "$(<pid)"
	rm said
}

# pages_under REGEX: the blocks of pages whose stacks have such a function.
pages_under() {
	jq --arg name "$1" '[.stacks[] | select(.allocators == ["page"] and
		any(.frames[]; .symbol | test($name))).objects] | add // 0' scan.json
}

has_more_ram() {
	awk '/^MemTotal/ { exit $2 < 1900000 }' /proc/meminfo
}

scan_filler rings 8 ringbuf_map_alloc
scan_filler arenas 4 arena_vm_fault
modprobe kvm_amd
scan_filler machines 2 'kvm_mmu_topup_memory_cache|mmu_topup_memory_caches'

scan check --repeat 1 --warm-up 0 -- sh -c 'echo 50 >/proc/sys/vm/nr_hugepages'
check_nothing_is_lost "the struct pages of hugetlb are not lost"
echo 0 >/proc/sys/vm/nr_hugepages

# The guest has no Normal zone of its own, so all that follows is in the new RAM.
insmod "$MODULES/strays.ko"
declare -f ask_qemu wait_until has_more_ram >plug
cat >>plug <<END
ask_qemu device_add\ pc-dimm,memdev=extra && wait_until has_more_ram
echo crowd 20000 >$ADD && echo held_list 1000 >$ADD
END
scan_to_json check --repeat 1 --warm-up 0 -- bash -e plug
check "RAM was added" has_more_ram
check_eq "a list in it is scanned" 20000 "$(sum_of make_crowd objects)"
check_nothing_is_lost "and is not lost"
