# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# limit: 600
#
# What a census costs.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

insmod "$MODULES/hoard.ko"
for amount in 'listed 100000' 'lost 60000' 'indexed 40000' 'pages 25600' 'areas 10'; do
	echo "$amount" >/sys/module/hoard/parameters/add
done
measure_census census-all
measure_census census-cache --cache kmalloc-512
show_census census-all
show_census census-cache
