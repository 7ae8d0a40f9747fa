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
	# RHEL 9 can crash in its own search for entropy.
	arguments+=" random.trust_cpu=on"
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
	[ -z "$ICOUNT" ] || MACHINE+=(-icount "shift=$((ICOUNT - 1)),sleep=off")
	MACHINE+=(-smp "$SMP" -m "$MEM" -nodefaults
		-display none -no-reboot -kernel "$KERNEL_DIR/vmlinuz"
		-append "$arguments $APPEND")
	# shellcheck disable=SC2206 # one word an argument
	MACHINE+=($QEMU_ARGUMENTS)
}

# RHEL's kernels have no 9p.
uses_virtiofs() {
	! grep -q '^CONFIG_9P_FS=' "$KERNEL_DIR/config"
}

# serve_folder JOB TAG DIR CACHING. virtiofsd cannot refuse writes, so the host's root
# is mounted read-only for it. It ends with its guest.
serve_folder() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount bash -ec '
		if [ "$1" = / ]; then
			set -- "$0.root" "$2"
			mkdir "$1"
			mount --rbind / "$1"
			findmnt -Rlno TARGET "$1" | xargs -d "\n" -n 1 mount -o remount,bind,ro
		fi
		exec /usr/lib/qemu/virtiofsd --socket-path="$0" -o "source=$1,cache=$2"
	' "$1/$2.socket" "$3" "$4" >"$1/$2.log" 2>&1 7<&- 8>&- &
	until [ -S "$1/$2.socket" ]; do
		kill -0 $! 2>/dev/null || die "virtiofsd, which needs root: $(<"$1/$2.log")"
		sleep 0.05
	done
	SHARES+=(-chardev "socket,id=$2,path=$1/$2.socket"
		-device "vhost-user-fs-pci,chardev=$2,tag=$2")
}

# share_folders JOB: set SHARES, the arguments that give a guest the host's files.
share_folders() {
	local share=local,security_model=none

	if uses_virtiofs; then
		SHARES=(-object "memory-backend-memfd,id=ram,size=$MEM,share=on"
			-machine memory-backend=ram)
		serve_folder "$1" host / always
		serve_folder "$1" job "$1" none
	else
		SHARES=(-virtfs "$share,mount_tag=host,path=/,readonly=on,multidevs=remap"
			-virtfs "$share,mount_tag=job,path=$1")
	fi
}

# exec_qemu JOB SERIAL [ARGUMENT...]: init waits until SERIAL is "run".
exec_qemu() {
	local job=$1 serial=$2 disk
	local devices=()

	shift 2
	for disk in a b; do
		rm -f "$job/disk-$disk"
		truncate -s 1G "$job/disk-$disk"
		devices+=(-device "virtio-blk-pci,drive=$disk,serial=$serial" -drive
			"if=none,id=$disk,format=raw,cache=unsafe,file=$job/disk-$disk")
	done
	share_folders "$job"
	exec "${MACHINE[@]}" -accel "$ACCELERATOR" "${devices[@]}" -initrd "$INITRD" \
		-serial "file:$job/console" "${SHARES[@]}" "$@" 2>"$job/qemu.log"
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
	if [[ $ACCELERATOR == tcg* && -z $QEMU_ARGUMENTS ]] && ! uses_virtiofs; then
		state=$dir/$({
			echo "${MACHINE[*]} $INITRD"
			declare -f exec_qemu share_folders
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
