# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # the loads expand these, in each round
# shellcheck disable=SC2154 # loads.sh sets load_pid
#
# The scenarios of the set "test", in the form of scenarios.sh. They are recorded on 7.3.

xfs() {
	modprobe xfs && disk xfs mkfs.xfs -qf /dev/vda
}

# in_network SCRIPT: in a network namespace that goes with the load.
in_network() {
	start unshare -n bash -c "ip link set lo up; $1"
}

threads() {
	start python3 -c 'import random, threading, time
while True: threading.Thread(target=time.sleep, args=[random.random() * 3]).start(); time.sleep(0.25)'
}

walk_a_tree() {
	start eval 'for folder in /usr/share/*/ /usr/lib/*/; do stat "$folder"* >/dev/null 2>&1; sleep 2; done'
}

rotate_logs() {
	scratch
	every 0.5 eval 'seq 900 >>scratch/log; ((round % 10)) || mv scratch/log scratch/log.1'
}

# watch_program COMMAND...: its heap, once it has started.
watch_program() {
	start "$@"
	sleep 4
	watch -p "$load_pid"
}

scenario_xfs_files() {
	xfs
	every 0.5 eval 'seq 500 | tee disk/$round-{1..4}'
	watch
}

scenario_btrfs_rewrites() {
	modprobe btrfs && disk btrfs mkfs.btrfs -qf /dev/vda
	every 0.5 eval 'rewrite_file disk; ((round % 8)) || sync'
	sleep 10
	watch
}

scenario_unix_clients() {
	start python3 -c 'import collections, socket, time
pairs = collections.deque(maxlen=40)
while True: pairs.append(socket.socketpair()); pairs[-1][0].send(b"x" * 900); time.sleep(0.5)'
	sleep 25
	watch
}

scenario_udp_queries() {
	in_network 'for ((i = 0; ; i++)); do echo x >/dev/udp/127.0.$((i % 200)).1/53; sleep 0.3; done'
	sleep 2
	watch
}

scenario_firewall_rules() {
	modprobe -a nf_tables
	in_network 'while :; do nft "add table ip t; add chain ip t c; add rule ip t c ip saddr 10.0.0.1 drop"
		sleep 1; nft flush ruleset; done'
	sleep 3
	watch
}

scenario_routes_replaced() {
	rm -f full
	in_network 'for ((i = 0; ; i++)); do ip route add 10.0.$((i % 250)).0/24 dev lo
		((i < 100)) || ip route delete 10.0.$(((i - 100) % 250)).0/24 >full; sleep 0.4; done'
	until [ -e full ]; do
		sleep 1
	done
	watch
}

scenario_loop_devices() {
	modprobe loop
	truncate -s 8M image
	every 1 eval 'losetup -d "$(losetup -f --show image)"'
	sleep 3
	watch
}

scenario_bridges() {
	modprobe bridge
	every 1 link bridge
	sleep 3
	watch
}

scenario_user_namespaces() {
	every 0.7 unshare -Urnm true
	sleep 3
	watch
}

scenario_rotated_logs() {
	rotate_logs
	watch
}

scenario_open_log() {
	ext4
	start perl -e 'open LOG, ">", "disk/log"; for (;;) { syswrite LOG, "x" x 200000; select undef, undef, undef, 0.3 }'
	watch
}

scenario_threads() {
	threads
	sleep 4
	watch
}

scenario_tree_walk() {
	walk_a_tree
	watch
}

scenario_jobs_that_ramp_up() {
	every 1.5 eval 'sleep 45 &'
	watch
}

scenario_sessions_of_pages() {
	population allocator=1 rate=900 random_births=1 life_ms=200000 random_deaths=1 age_ms=900000
	watch
}

scenario_two_tables() {
	oversight table 50000
	population size=128 rate=4000 random_births=1 life_ms=400000 age_ms=410000
	every 0.5 oversight turn 40
	watch
}

scenario_heap_python_lru() {
	watch_program python3 -c 'import functools, random, time
page = functools.lru_cache(60)(lambda key: bytes(3000))
while True: page(random.randrange(500)); time.sleep(0.1)'
}

scenario_heap_perl_sort() {
	watch_program perl -e 'for (;;) { my @all = sort map { "x" x rand 900 } 1..30; select undef, undef, undef, 0.2 }'
}

scenario_heap_sqlite() {
	watch_program python3 -c 'import sqlite3, time
db = sqlite3.connect(":memory:")
db.execute("create table t(k primary key, v)")
for i in range(999999): db.execute("replace into t values (?, randomblob(3000))", [i % 30]); db.commit(); time.sleep(0.1)'
}

scenario_heap_pipelines() {
	watch -d 30 -- sh -c 'while :; do seq 99 | sort -r | head -n 1; sleep 0.5; done'
}

scenario_percpu_beside_namespaces() {
	population allocator=3 size=48 rate=30 random_births=1
	every 0.7 unshare -Urnm true
	watch
}

scenario_areas_one_in_10() {
	population allocator=2 size=20000 rate=300 life_ms=1500 lose_one_in=10
	threads
	watch
}

scenario_pages_beside_their_pool() {
	population allocator=1 rate=40
	population allocator=1 rate=1500 random_births=1 life_ms=400000 age_ms=410000
	watch
}

scenario_large_beside_xfs() {
	population size=70000 rate=15
	xfs
	every 0.5 eval 'seq 500 | tee disk/$round-{1..4}'
	watch
}

scenario_buffers_beside_a_table() {
	oversight table 50000
	every 0.5 eval 'oversight turn $((RANDOM % 200)); oversight buffers 60'
	watch
}

scenario_kept_beside_a_pool() {
	load_oversights
	population size=128 rate=20000 random_births=1 life_ms=150000 age_ms=160000
	every 2 oversight keep 1
	watch
}

scenario_pins_beside_a_small_leak() {
	load_oversights
	population size=32 rate=60
	every 2 dd if=/dev/zero of=/dev/oversights bs=128K count=1 status=none
	watch
}

scenario_page_references() {
	load_oversights
	xfs
	every 1 eval '(cd disk; seq 9999 >victim; oversight page_cache 4; rm victim)'
	watch
}

scenario_inode_references() {
	load_oversights
	xfs
	every 1 eval '(cd disk; : >victim; oversight inode 1; mv victim $round)'
	watch
}

scenario_pids_beside_threads() {
	load_oversights
	threads
	every 2.5 eval '(oversight pid 1)'
	watch
}

scenario_flagged_beside_a_walk() {
	load_oversights
	walk_a_tree
	every 3 oversight flagged 2
	watch
}

scenario_kept_parents() {
	load_oversights
	every 1.2 oversight parent 1
	rotate_logs
	watch
}

scenario_rare_parents() {
	load_oversights
	every 6 oversight parent 0
	modprobe bridge
	every 1 link bridge
	watch
}

scenario_logs_never_rotated() {
	rotate_logs
	every 1 eval 'seq 1500 | dd of=scratch/audit oflag=append conv=notrunc status=none'
	watch
}

scenario_zombies() {
	start perl -e 'for (;;) { fork or exit; sleep 2 }'
	watch
}

scenario_routes_pile_up() {
	in_network 'for ((i = 0; ; i++)); do ip route add 10.$((i / 250)).$((i % 250)).0/24 dev lo; sleep 0.8; done'
	sleep 2
	watch
}

scenario_mounts_pile_up() {
	mkdir -p scratch
	start unshare -m bash -c 'while :; do mount -t tmpfs none scratch; sleep 2; done'
	watch
}

scenario_heap_python_memo() {
	watch_program python3 -c 'import functools, random, time
page = functools.cache(lambda key: bytes(3000))
while True: page(random.random() if random.random() < 0.1 else 0); time.sleep(0.1)'
}

scenario_heap_perl_closures() {
	watch_program perl -e 'for (;;) { my ($f, $text); $text = "x" x 2000; $text .= "y"; $f = sub { $f->($text) }; select undef, undef, undef, 0.4 }'
}

scenario_heap_queue_grows() {
	watch_program python3 -c 'import collections, time
queue = collections.deque()
while True: queue.extend(bytes(1000) for _ in range(3)); queue.popleft(); queue.popleft(); time.sleep(0.3)'
}
