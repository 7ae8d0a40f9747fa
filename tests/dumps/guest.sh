# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# mem: 512M
# qemu: -device vmcoreinfo
#
# Leaks, takes a census, and is dumped. run.sh compares the two.
# shellcheck source=tests/vm/helpers/dump.sh
. "$SRC/tests/vm/helpers/dump.sh"

echo patient >/proc/sys/kernel/hostname
hoard listed 50000
hoard lost 30000
hoard indexed 20000
hoard pages $(((80 << 20) / PAGE))
hoard areas 2
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
fill sockets 20 .
echo 4 >/proc/sys/vm/nr_overcommit_hugepages
echo 1 >/proc/sys/vm/nr_hugepages
# Without its driver, the device gives QEMU no VMCOREINFO.
dump_guest flattened -z
modprobe qemu_fw_cfg
cat /proc/kallsyms >"$OUT/kallsyms"
cat /sys/kernel/btf/vmlinux >"$OUT/btf"
census -t 5
echo "$out" >"$OUT/live.json"
dump_guest elf
