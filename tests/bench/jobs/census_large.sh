# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1
# limit: 1800
# mem: 320G
# qemu: -object memory-backend-ram,id=ram,size=320G,reserve=off -machine memory-backend=ram
#
# A census of 320 GiB. The guest takes 6 GB of the host's memory.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

insmod "$MODULES/hoard.ko"
echo listed 100000 >/sys/module/hoard/parameters/add
measure_census large-all
show_census large-all
measure_census large-cache --cache kmalloc-512
show_census large-cache
