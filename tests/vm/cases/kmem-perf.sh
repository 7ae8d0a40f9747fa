# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # awk's and jq's variables
# tags: host-tools
# kernels: 6.1
# limit: 400
#
# "memalloc kmem" and Debian's "perf kmem" agree on one run of the fixture.

insmod "$MODULES/kmem_load.ko"
"$MEMALLOC" kmem --caller --raw-ip --format json -- \
	perf kmem --slab --page record -q -m 2048 -B -N --no-bpf-event --synth=no \
	-- bash -c 'echo 1 >/sys/module/kmem_load/parameters/run' >ours.json
perf kmem --slab --caller --raw-ip stat >slab.txt 2>perf.log
perf kmem --page --caller stat >page.txt 2>>perf.log
cat perf.log
cp slab.txt page.txt ours.json "$OUT"

for name in kmalloc cache; do
	read -r ip ours < <(jq -r --arg name "load_$name" '.slab.callers[] |
		select(.caller | startswith($name)) |
		[.ip, .bytes, .requested_bytes, .hits, .cross_cpu_frees] | join(" ")' \
		ours.json)
	check_eq "$name: bytes given and asked, hits and ping-pong agree ($ours)" \
		"$(awk -F '[ |/]+' -v ip="${ip#0x}" '$2 ~ ip { print $3, $5, $7, $8 }' \
			slab.txt)" "${ours:-none}"
done

# perf has the names of the kernel's types 1 and 2 the wrong way round.
declare -A KERNEL_NAME=([UNMOVABL]=Unmovable [RECLAIM]=Movable
	[MOVABLE]=Reclaimable)
# It cannot name these callers, so their rows are told by order and flags.
declare -A PERF_ROW=([pages]="2 K|Z" [movable]="1 K|M" [reclaimable]="5 K|RC")
for name in pages movable reclaimable; do
	ours=$(jq -r --arg name "load_$name" '.page.callers[] |
		select(.caller | startswith($name)) |
		[.bytes / 1024, .hits, .order, .migrate_type] | join(" ")' ours.json)
	read -r kb hits order type < <(awk -v row="${PERF_ROW[$name]}" \
		'$5 " " $9 == row { print $1, $3, $5, $7 }' page.txt)
	check_eq "$name: KB, hits, order and migrate type agree ($ours)" \
		"$kb $hits $order ${KERNEL_NAME[${type:-UNMOVABL}]}" "$ours"
done
check_eq "failures agree" "$(awk '/allocation failures/ { print $5 }' page.txt)" \
	"$(jq .page.summary.failures.count ours.json)"
