# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The work that goes on in a guest while verdicts are tried. Each load runs until
# end_loads.

LOADS=()
CGROUPS=/sys/fs/cgroup

# start COMMAND...: in a process group of its own. Sets load_pid.
start() {
	set -m
	"$@" >/dev/null 2>>"$OUT/loads.log" &
	load_pid=$!
	set +m
	LOADS+=("$load_pid")
	disown
}

# repeat_every SECONDS COMMAND...: it gets the number of its round in $round.
repeat_every() {
	for ((round = 0; ; round++)); do
		"${@:2}"
		[ "$1" = 0 ] || sleep "$1"
	done
}

every() {
	start repeat_every "$@"
}

is_gone() {
	! kill -0 -- "-$1" 2>/dev/null
}

end_loads() {
	local pid name rest

	for pid in "${LOADS[@]}"; do
		kill -KILL -- "-$pid" 2>/dev/null
		wait_until is_gone "$pid"
	done
	LOADS=()
	[ ! -e /sys/module/oversights ] || rmmod oversights
	umount -R disk scratch 2>/dev/null
	rmdir "$CGROUPS"/*/ 2>/dev/null
	while read -r name rest; do
		[[ $rest != *\(*O*\) || $name = memalloc ]] || rmmod "$name"
	done <<<"$(</proc/modules)"
	[ ! -e /sys/module/dummy ] || rmmod dummy
}

# population KEY=NUMBER...: see populations.c.
population() {
	[ -d /sys/module/populations ] || insmod "$MODULES/populations.ko"
	echo "$*" >/sys/module/populations/parameters/add
}

# disk TYPE COMMAND...: make a file system with the command, and mount it.
disk() {
	mkdir -p disk
	"${@:2}" >/dev/null && mount -t "$1" /dev/vda disk
}

ext4() {
	modprobe ext4 && disk ext4 mkfs.ext4 -qF /dev/vda
}

scratch() {
	mkdir -p scratch
	mount -t tmpfs scratch scratch
}

stress() {
	start stress-ng -q --temp-path "$1" "${@:2}"
}

# in_cgroup COMMAND...: in a new one, which is removed afterwards.
in_cgroup() {
	local cgroup=$CGROUPS/job-$RANDOM-$round

	mkdir "$cgroup"
	(echo "$BASHPID" >"$cgroup/cgroup.procs" && "$@")
	rmdir "$cgroup"
}

container() {
	in_cgroup unshare -fimnpu --mount-proc sh -c \
		'ip link set lo up; cat /proc/mounts /etc/passwd'
}

overlay_container() {
	local at=disk/$round

	mkdir -p "$at"/{upper,work,root}
	in_cgroup unshare -m sh -c "mount -t overlay overlay $at/root \
		-o lowerdir=disk/image,upperdir=$at/upper,workdir=$at/work &&
		cat $at/root/* && seq 5000 >$at/root/log"
	rm -r "$at"
}

rewrite_file() {
	head -c $((RANDOM * 8)) /dev/zero >"$1/$((RANDOM % 20))"
	rm -f "$1/$((RANDOM % 20))"
}

web_server() {
	mkdir -p site
	seq 9999 >site/index.html
	start busybox httpd -f -p 127.0.0.1:8080 -h site
}

fetch() {
	busybox wget -q -O /dev/null http://127.0.0.1:8080/
}

# A little of everything, as on a host that serves.
busy_host() {
	ext4
	stress disk --fork 1 --fork-max 2 --pipe 1 --dentry 1 --dentries 100 --sock 1
	every 0.3 container
	every 0.1 rewrite_file disk
	web_server
	every 0.1 fetch
}

# link TYPE: make a network device, and delete it.
link() {
	ip link add trial type "$1" && ip link delete trial
}

# oversight NAME NUMBER: see oversights.c.
oversight() {
	load_oversights
	echo "$*" >/sys/module/oversights/parameters/run
}

load_oversights() {
	[ -d /sys/module/oversights ] || insmod "$MODULES/oversights.ko"
}
