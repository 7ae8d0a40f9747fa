# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# qemu: -device vmcoreinfo
# limit: 1800
#
# Fills $GIB GiB with the kernel's own memory, and is dumped. See dumps.sh.
# shellcheck source=tests/vm/helpers/dump.sh
. "$SRC/tests/vm/helpers/dump.sh"

modprobe qemu_fw_cfg
modprobe ext4 && mkfs.ext4 -qF /dev/vda && mkdir disk && mount /dev/vda disk
cd disk && fill names $((GIB * 100000)) && cd ..
fill sockets 5000
fill pipes 2000
hoard lost 60000
hoard pages 25600
hoard areas 10
for ((step = 0; step < GIB; step++)); do
	progress "GiB $step"
	hoard listed 1200000
	hoard indexed 400000
	hoard chained 150000
done
awk '/^Mem(Total|Free):/ { used = $2 - used } END { printf "%.1f\n", -used / 1048576 }' \
	/proc/meminfo >"$OUT/used"
dump_guest elf
