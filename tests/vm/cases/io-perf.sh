# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
#
# "memalloc io" lists what perf does.

load_memalloc start=0

# completions: "CPU PID DEVICE RWBS SECTOR SECTORS ERROR" for each line read.
completions() {
	sed -nE 's/.* ([0-9]+) +\[([0-9]+)\] .*: +([0-9]+,[0-9]+ [A-Z]+) \(\) ([0-9-]+) \+ ([0-9]+).* \[(-?[0-9]+)\]$/\2 \1 \3 \4 \5 \6/p' |
		sed -E 's/ FF [0-9]+ / FF - /' | sort
}

"$MEMALLOC" io --events -- perf record -q -a -B -N --no-bpf-event --synth=no \
	-e block:block_rq_complete -- bash -c '
	dd if=/dev/zero of=/dev/vda bs=64K count=20 oflag=direct,dsync
	dd if=/dev/vda of=/dev/null bs=1M count=4
	blkdiscard -f -l 1M /dev/vda' >ours 2>perf.log
perf script >theirs 2>>perf.log
if [ -s theirs ]; then
	check_eq "the completions are perf's" "$(completions <theirs)" \
		"$(completions <ours)"
	check "and there are some" test "$(completions <ours | wc -l)" -gt 40
else
	skip "the completions are perf's" "this perf cannot read this kernel's event"
	cat perf.log
fi
