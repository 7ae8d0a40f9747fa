# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution
# depends: version
#
# Caches of one size keep their own names and classes, and a kmalloc cache's name
# covers the copies that a hardened kernel makes of it.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

# in_cache NAME: its objects, and the class of its sites.
in_cache() {
	echo "$(awk -v name="$1" '$3 == name { print $2 }' $FILES/caches)" \
		"$(grep "^site .* cache=$1" $FILES/snapshot | grep -o ' class=[a-z]*' | sort -u | xargs)"
}

load_memalloc top=0 module=like_caches
insmod "$MODULES/like_caches.ko"
check_eq "the first of two like caches has its own" "16 class=other" "$(in_cache first_twin)"
check_eq "the second too, and is reclaimable" "16 class=reclaimable" "$(in_cache second_twin)"
rmmod like_caches
unload_memalloc

load_memalloc top=0 cache=kmalloc-256
insmod "$MODULES/like_caches.ko"
check_eq "a kmalloc cache's name finds every call site" \
	"$((16 * $(slot_size kmalloc-256))) 16" "$(held slab fill_kmalloc)"
check_no_match "and no other size" '^ *[0-9]+ +[0-9]+  .*[^6]$' "$(<$FILES/caches)"
