# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: preemption sanitizers
# limit: 300
# gate: debug
#
# Loads and unloads the module many times under stress-ng, while its files are
# read, its filters change, it is reset, and CPUs come and go. soak.sh runs it
# with its own number of RELOADS.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

ROUNDS=${RELOADS:-$(by_length 5 5 100)}
GROUP=/sys/fs/cgroup/stress

# Starting sleep(1) so often would take much of an emulated guest's time.
mkfifo silence
nap() {
	read -r -t "$1" <>silence
}

read_reports() {
	local name

	for name in $REPORTS; do
		# A new reader at every instant would hold the module for ever.
		[ ! -e unloading ] || return
		cat "$FILES/$name" >/dev/null && echo >>done.reads
	done
}

change_settings() {
	local change

	for change in min_size=64 allocators=slab,page pid=$$ children=1 \
		sample_bytes=4096 statistics=slab,page min_age_ms=10 pid=-1 \
		allocators=slab,page,vmalloc,percpu sample_bytes=0 frees_of=all; do
		echo "${change#*=}" >"$FILES/${change%=*}" && echo >>done.changes
		nap 0.4
	done
}

send_commands() {
	local command

	for command in reset stop start stop reset start; do
		echo $command >$FILES/control && echo >>done.commands
		nap 0.7
	done
}

replug_cpu() {
	local online=/sys/devices/system/cpu/cpu1/online

	echo 0 >"$online"
	nap 1
	echo 1 >"$online" && echo >>done.replugs
	nap 1
}

repeat() {
	until [ -e finished ]; do
		"$1"
		nap 0.5
	done 2>/dev/null
}

# An open file holds the module, so unloading has to catch them all closed.
unload_when_free() {
	: >unloading
	wait_until rmmod memalloc 2>refusals ||
		fail "the module unloads" "$(tail -n 1 refusals)" \
			"$(grep ^memalloc /proc/modules)" \
			"$(find /proc/[0-9]*/fd -lname "$FILES/*" -printf '%p %l\n')" ||
		return
	rm unloading
}

# Emulated CPUs take turns, and one that never rests answers each IPI a tenth of
# a second late. Loading sends many.
stress_in_bursts() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $GROUP
	echo 5000 20000 >$GROUP/cpu.max || fail "the stress is throttled"
	echo 0 >$GROUP/cgroup.procs
	exec setsid stress-ng --quiet --timeout 0 --fork 1 --dentry 1 --mmap 1 \
		--mmap-bytes 16M --sock 1
}

# At its own low priority, khugepaged can be starved inside an RCU reader, which is a stall.
pgrep -x khugepaged | xargs -r renice --priority 0 -p >/dev/null

stress_in_bursts &
stress=$!
activities=()
for activity in read_reports change_settings send_commands replug_cpu; do
	repeat $activity &
	activities+=($!)
done

for ((loads = 0; loads < ROUNDS; loads++)); do
	progress "load $((loads + 1))"
	load_memalloc
	exec {open}<$FILES/top
	rmmod memalloc 2>/dev/null && fail "an open file holds the module"
	nap 0.2
	cat <&$open >/dev/null
	exec {open}<&-
	progress "unload $((loads + 1))"
	unload_when_free || break
done
progress "the end"
touch finished
# Its workers too: it does not pass a signal on to them.
check "stress-ng ran throughout" pkill -KILL --session $stress
wait $stress "${activities[@]}" 2>/dev/null

check_eq "all $ROUNDS loads and unloads succeed" "$ROUNDS" $loads
for activity in reads changes commands replugs; do
	check "$(wc -l <done.$activity) $activity went through" test -s done.$activity
done
check_all_memory_is_back
