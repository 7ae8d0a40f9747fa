# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# kernels: 6.1
# limit: 900
#
# The totals of a census, beside those that drgn finds with debug information.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

insmod "$MODULES/hoard.ko"
for amount in 'listed 100000' 'pages 25600' 'areas 10'; do
	echo "$amount" >/sys/module/hoard/parameters/add
done

# The census is taken in between, once drgn's own memory has stopped growing.
/usr/bin/python3 - "$DEBUG_IMAGE" "$MEMALLOC" >totals <<'END' || fail "drgn runs"
import json, subprocess, sys
import drgn
from drgn.helpers.linux.list import list_for_each_entry
from drgn.helpers.linux.slab import find_slab_cache

kernel = drgn.Program()
kernel.set_kernel()
kernel.load_debug_info([sys.argv[1]])
page = kernel["PAGE_SIZE"].value_()
hoarded = find_slab_cache(kernel, "kmalloc-512")
census = json.loads(subprocess.check_output([sys.argv[2], "census", "--format", "json"]))
ours = {row["name"]: row["bytes"] for row in census["kinds"] + census["caches"]}
ours["all of RAM"] = census["total_bytes"]

def slab_pages(cache):
	return cache.node[0].nr_slabs.counter.value_() << (cache.oo.x.value_() >> 16)

def each(kind, head, link):
	return list_for_each_entry(kind, kernel[head].address_of_(), link)

zones = [zone for zone in kernel["node_data"][0].node_zones if zone.present_pages]
pages = {
	"all of RAM": sum(zone.present_pages.value_() for zone in zones),
	"free": sum(area.nr_free.value_() << order
		    for zone in zones for order, area in enumerate(zone.free_area)) +
		sum(drgn.helpers.linux.per_cpu_ptr(zone.per_cpu_pageset, 0).count.value_()
		    for zone in zones),
	"slab": sum(slab_pages(cache) for cache in each("struct kmem_cache", "slab_caches", "list")),
	"kmalloc-512": slab_pages(hoarded),
	"vmalloc": sum(area.vm.nr_pages.value_()
		       for area in each("struct vmap_area", "vmap_area_list", "list") if area.vm),
}
for name, count in pages.items():
	print(f"{name:12} census {ours[name]:11} drgn {count * page:11}",
	      f"{100 * (ours[name] / (count * page) - 1):+.2f}%")
END
cat totals
check_eq "five totals agree to within 2%" 5 "$(grep -cE ' [-+][01]\.[0-9]+%$' totals)"
