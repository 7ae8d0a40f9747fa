# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version preemption
# gate: 6.1
#
# "memalloc io" counts real requests: plain, flushed, swapped and failed.
# shellcheck source=tests/vm/helpers/io.sh
. "$SRC/tests/vm/helpers/io.sh"

load_memalloc start=0
device=$(tr : , </sys/block/vda/dev)

watch_disk vda '
	dd if=/dev/zero of=/dev/vda bs=64K count=8 seek=2 oflag=direct,dsync
	dd if=/dev/vda of=/dev/null bs=16K count=5 iflag=direct' --events 2>/dev/null
check_eq "the bytes are exact, and none is swap" '[606208,0,0,0]' "$(io_value \
	'.totals | [.all, .swap_in, .swap_out, .direct_reclaim] | map(.bytes)')"
check_eq "each read is listed" '[0,32,64,96,128]' \
	"$(io_value '[.events[] | select(.rwbs[:1] == "R") | .sector]')"

text=$("$MEMALLOC" io --events -- dd if=/dev/zero of=/dev/vda bs=4K count=1 \
	seek=9 oflag=direct conv=fsync status=none)
check_match "a completion reads as in perf" \
	"^.{16} +[0-9]+ \[00[0-9]\] +[0-9]+\.[0-9]{6}: $device WS \(\) 72 \+ 8 \[0\]$" \
	"$text"
check_match "a flush has no sector" ": $device FF \(\) - \+ 0 \[0\]$" "$text"
check_match "the letters are explained" \
	"^$device +vda +WS +- +2 +4096 +0  write, synchronous$" "$text"

# The reader is held still, so nothing leaves the buffer.
# shellcheck disable=SC2016 # the command's shell expands it
watch_disk vda 'kill -STOP $PPID
	dd if=/dev/vda of=/dev/null bs=4K count=50 iflag=direct status=none
	kill -CONT $PPID' --events --buffer 8
check_eq "a full buffer counts what it drops" '[8,42]' \
	"$(io_value '[(.events | length), .lost.events]')"

swapped() {
	awk '/^pswpin/ { a = $2 } /^pswpout/ { b = $2 } END { print a, b }' \
		/proc/vmstat
}
group=/sys/fs/cgroup/swapping
mkswap /dev/vdb 65536 >/dev/null 2>&1
swapon /dev/vdb
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group
echo 8M >$group/memory.high
cp "$PROGRAMS/swap_pages" .
read -r in_before out_before < <(swapped)
watch_disk vdb "(echo 0 >$group/cgroup.procs; exec ./swap_pages 12)
	swapoff /dev/vdb"
read -r in out < <(swapped)
rmdir $group
check "the program swapped" test "$in" -gt "$in_before"
check_eq "swap traffic agrees with vmstat" \
	"[$(((in - in_before) * PAGE)),$(((out - out_before) * PAGE))]" \
	"$(io_value '.totals | [.swap_in.bytes, .swap_out.bytes]')"
check_eq "direct reclaim wrote all of it" true \
	"$(io_value '.totals | .direct_reclaim == .swap_out and .swap_out.bytes > 0')"
check_eq "its stalls are counted, and nothing is lost" true "$(io_value \
	'(.stalls.cgroup | .count > 0 and .time_ns > 0) and (.lost | add) == 0')"

if ! kernel_has CONFIG_BLK_DEV_LOOP; then
	skip "failed requests are counted" "this kernel has no loop devices"
	unload_memalloc
	exit 0
fi

# Writes to a loop device fail once the file system under it is full.
mkdir small
mount -t tmpfs -o size=64K small small
truncate -s 1M small/disk
modprobe loop 2>/dev/null
loop=$(losetup --find --show small/disk)
watch_disk "${loop#/dev/}" \
	"dd if=/dev/zero of=$loop bs=64K count=2 oflag=direct" --events 2>/dev/null
check_eq "a failed write is counted, and listed with its error" '[2,1,[0,1]]' \
	"$(io_value '[.totals.all.requests, .totals.all.errors,
		[.events[] | if .error < 0 then 1 else 0 end]]')"

# A read that runs off the end of a shrunken device completes in two parts.
upper=$(losetup --find --show --direct-io=on "$loop")
truncate -s 32K small/disk
losetup --set-capacity "$loop"
watch_disk "${upper#/dev/}" \
	"dd if=$upper of=/dev/null bs=64K count=1 iflag=direct" --events 2>/dev/null
check_eq "a partial completion counts once" '[1,65536,1,[0,64,64,64]]' \
	"$(io_value "(.traffic[] | select(.name == \"${upper#/dev/}\")) as \$row |
		[\$row.requests, \$row.bytes, \$row.errors,
		[.events[] | select(.minor == \$row.minor) | .sector, .sectors]]")"
losetup -d "$upper" "$loop"
umount -l small
unload_memalloc
