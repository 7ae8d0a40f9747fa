# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Starts one guest of the selected kernel, as SMP, MEM, APPEND and ICOUNT say.
#
# Booting under emulation is slow, so each such machine is booted once and
# saved just before it mounts the host's files. Later runs restore it.

BOOT_LIMIT_S=400

# Waits for this process's turn, which lasts until its subshell ends. flock
# alone wakes waiters in any order, so each waits for the one before it.
take_guest_lock() {
	local queue=$CACHE/locks/queue ticket previous

	ticket=$(mktemp "$queue.XXXXXX")
	exec 7<"$ticket" 8>"$CACHE/locks/guest" 9>>"$queue"
	flock 7
	flock 9
	previous=$(<"$queue")
	echo "$ticket" >"$queue"
	exec 9>&-
	if [ -e "$previous" ]; then
		flock -n "$previous" true || echo "Waiting for another guest to end."
		flock "$previous" rm -f "$previous"
	fi
	flock 8
}

copy_boot_modules() {
	local number=10 module

	[ -d "$KERNEL_DIR/root" ] || return 0
	modprobe -d "$KERNEL_DIR/root" -S "$(<"$KERNEL_DIR/release")" -a \
		--show-depends virtio_pci virtio_blk 9pnet_virtio 9p |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			number=$((number + 1))
			xz -dcf "$module" >"$1/$number.ko"
		done
}

make_initrd() {
	local dir=$1.tree

	mkdir -p "$dir"/{bin,modules}
	cp "$(GUEST_ROOT='' userland)/bin/busybox" "$dir/bin/"
	install "$VM/guest/init.sh" "$dir/init"
	copy_boot_modules "$dir/modules"
	(cd "$dir" && find . | cpio --quiet -o -H newc -R 0:0) >"$1.new"
	rm -r "$dir"
	mv "$1.new" "$1"
}

# Some sandboxes have a /dev/kvm without hardware behind it, whose guests hang.
kvm_is_usable() {
	[ "$KERNEL_ARCH" = amd64 ] && [ -z "$ICOUNT" ] && [ -w /dev/kvm ] &&
		grep -qwE 'vmx|svm' /proc/cpuinfo &&
		qemu-system-x86_64 -accel kvm -nodefaults -display none -S \
			-monitor stdio <<<quit >/dev/null 2>&1
}

# Sets ACCELERATOR, and MACHINE: the arguments that a saved guest depends on.
describe_machine() {
	local arguments="panic=-1 oops=panic quiet log_buf_len=4M"

	arguments+=" mitigations=off cryptomgr.notests"
	# With a thread for each CPU, Debian 12's QEMU can go on running a breakpoint
	# that the kernel has patched out, which hangs the guest as hooks come and go.
	ACCELERATOR=tcg,thread=single
	[ -z "$PARALLEL" ] || ACCELERATOR=tcg
	! kvm_is_usable || ACCELERATOR=kvm
	if [ "$KERNEL_ARCH" = amd64 ]; then
		MACHINE=(qemu-system-x86_64 -cpu "max,la57=off")
		arguments+=" console=ttyS0 no_timer_check tsc=reliable"
	else
		MACHINE=(qemu-system-aarch64 -machine virt -cpu neoverse-n1)
		arguments+=" console=ttyAMA0"
	fi
	if [ "$KERNEL" = debug ]; then
		# Under KASAN, interpreting ACPI's interrupt routing takes minutes.
		arguments+=" pci=noacpi cma=64M"
		# Profiling warns of the fixtures' leaks, so it waits to be asked for.
		arguments+=" sysctl.vm.mem_profiling=0"
	fi
	[ -z "$ICOUNT" ] || MACHINE+=(-icount "shift=0,sleep=off")
	MACHINE+=(-smp "$SMP" -m "$MEM" -nodefaults
		-display none -no-reboot -kernel "$KERNEL_DIR/vmlinuz"
		-append "$arguments $APPEND")
	# shellcheck disable=SC2206 # one word an argument
	MACHINE+=($QEMU_ARGUMENTS)
}

# exec_qemu JOB SERIAL [ARGUMENT...]: init waits until SERIAL is "run".
exec_qemu() {
	local job=$1 serial=$2 share=local,security_model=none disk
	local devices=()

	shift 2
	for disk in a b; do
		rm -f "$job/disk-$disk"
		truncate -s 1G "$job/disk-$disk"
		devices+=(-device "virtio-blk-pci,drive=$disk,serial=$serial" -drive
			"if=none,id=$disk,format=raw,cache=unsafe,file=$job/disk-$disk")
	done
	exec "${MACHINE[@]}" -accel "$ACCELERATOR" "${devices[@]}" -initrd "$INITRD" \
		-serial "file:$job/console" \
		-virtfs "$share,mount_tag=host,path=/,readonly=on,multidevs=remap" \
		-virtfs "$share,mount_tag=job,path=$job" "$@" 2>"$job/qemu.log"
}

# Speaks to QEMU's monitor. A migration that is not detached holds back the
# command after it.
save_once_booted() {
	local job=$1 deadline=$((SECONDS + BOOT_LIMIT_S))

	until grep -qs '^guest: booted' "$job/console"; do
		if ((SECONDS > deadline)) || [ -e "$job/ended" ]; then
			echo quit
			return
		fi
		sleep 0.2
	done
	printf '%s\n' "migrate_set_parameter max-bandwidth 100G" \
		"migrate \"exec:cat >'$2'\"" "info migrate" quit
	until [ -e "$job/ended" ]; do
		sleep 0.1
	done
}

# Always on one thread: a kernel patches much of its code as it boots.
save_booted_guest() {
	local job=$1 state=$2 ACCELERATOR=tcg,thread=single

	rm -f "$job"/{console,ended}
	find "${state%/*}" -type f -mtime +7 -name '*.state' -delete
	save_once_booted "$job" "$state.new" | {
		(exec_qemu "$job" wait -monitor stdio) >"$job/monitor" || true
		touch "$job/ended"
	}
	grep -q 'status: completed' "$job/monitor" && mv "$state.new" "$state"
}

# start_guest JOB: start QEMU in the background, and set GUEST to its pid. Its
# monitor is on the pipes $MONITOR.in and $MONITOR.out: the caller's, if it has
# set that.
start_guest() {
	local job=$1 dir=$KERNEL_DIR/boot state
	local restore=()

	mkdir -p "$dir"
	INITRD=$dir/$(md5sum <"$VM/guest/init.sh" | cut -c 1-12).initrd
	[ -e "$INITRD" ] || make_initrd "$INITRD"
	describe_machine
	# Saving a machine reads all of its memory, and not every device can be saved.
	if [[ $ACCELERATOR == tcg* && -z $QEMU_ARGUMENTS ]]; then
		state=$dir/$({
			echo "${MACHINE[*]} $INITRD"
			declare -f exec_qemu
			"${MACHINE[0]}" --version
		} | md5sum | cut -c 1-12).state
		[ -e "$state" ] || save_booted_guest "$job" "$state" || return
		touch "$state"
		restore=(-incoming "exec:cat '$state'")
	fi
	if [ -z "${MONITOR-}" ]; then
		MONITOR=$job/monitor
		mkfifo "$MONITOR".{in,out}
	fi
	date +%s >"$job/time"
	exec_qemu "$job" run "${restore[@]}" -monitor "pipe:$MONITOR" </dev/null &
	GUEST=$!
}

# end_hung_guest JOB: save the registers twice, to tell a CPU that is stuck from
# one that is slow. Then send an NMI, at which an x86 guest panics and lists its
# tasks even with interrupts off. The pipes are opened both ways, so as not to
# block if QEMU has gone.
end_hung_guest() {
	local job=$1 command reader

	cat <>"$MONITOR.out" >"$job/registers" &
	reader=$!
	for command in "info registers -a" "info registers -a" nmi; do
		echo "$command" 1<>"$MONITOR.in"
		sleep 1
	done
	[ "$KERNEL_ARCH" != amd64 ] ||
		timeout 60 tail -s 0.2 --pid "$GUEST" -f /dev/null || true
	kill -KILL "$GUEST" "$reader" || true
	wait "$GUEST" "$reader" || true
}
