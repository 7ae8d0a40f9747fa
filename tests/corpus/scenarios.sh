# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # the loads expand these, in each round
#
# The scenarios of tests/data/corpus/index. Each starts its loads, and then calls
# "watch" with the options of memalloc leaks, which the caller defines.
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"
# shellcheck source=tests/corpus/held_out.sh
. "$SRC/tests/corpus/held_out.sh"

driver() {
	insmod "$DRIVERS/$1.ko" || fail "$1 loads"
}

scenario_idle() {
	watch
}

scenario_busy() {
	busy_host
	sleep 5
	watch
}

scenario_busy_from_the_start() {
	busy_host
	watch
}

scenario_stress_memory() {
	stress . --vm 1 --vm-bytes 64M --mmap 1 --mmap-bytes 16M --pthread 1 --pthread-max 16
	sleep 3
	watch
}

scenario_stress_files() {
	ext4
	stress disk --dir 1 --dir-dirs 200 --hdd 1 --hdd-bytes 32M --open 1 --open-max 200 --rename 1
	sleep 3
	watch
}

scenario_stress_network() {
	stress . --sock 1 --udp 1 --epoll 1 --sockpair 1
	sleep 3
	watch
}

scenario_stress_mixed() {
	stress . --clone 1 --clone-max 16 --timerfd 1 --inotify 1 --msg 1 --fifo 1
	sleep 3
	watch
}

scenario_cgroups() {
	every 0.05 "$PROGRAMS/containers" "$RANDOM" 3
	sleep 2
	watch
}

scenario_containers() {
	every 0.1 container
	sleep 2
	watch
}

scenario_overlay_containers() {
	ext4
	modprobe overlay
	mkdir disk/image
	cp /etc/*.conf disk/image
	every 0.1 overlay_container
	sleep 2
	watch
}

scenario_jobs_leave_page_cache() {
	ext4
	every 0.2 in_cgroup eval 'seq 9999 >disk/$round'
	watch
}

scenario_connections() {
	web_server
	every 0.02 fetch
	watch
}

scenario_new_files() {
	ext4
	every 0.05 eval 'mkdir disk/$round; touch disk/$round/{1..20}'
	watch
}

scenario_cold_tree() {
	ext4
	mkdir disk/{1..200}
	for n in {1..200}; do
		touch "disk/$n/"{1..20}
	done
	echo 3 >/proc/sys/vm/drop_caches
	every 0.1 eval 'ls -l disk/$round'
	watch
}

scenario_streaming() {
	ext4
	every 0.1 eval 'head -c 1M /dev/zero >>disk/log'
	watch
}

scenario_missing_names() {
	ext4
	every 0.1 eval 'for n in {1..50}; do [ -e "disk/$round-$n" ]; done'
	watch
}

scenario_scratch_files() {
	scratch
	every 0.05 rewrite_file scratch
	sleep 2
	watch
}

scenario_long_lived_processes() {
	every 0.4 eval 'sleep 30 &'
	sleep 32
	watch
}

scenario_module_loads() {
	every 0.3 eval 'modprobe dummy && rmmod dummy'
	sleep 2
	watch
}

scenario_pool() {
	population size=512 rate=300 life_ms=40000 age_ms=60000
	watch
}

scenario_pool_on_a_busy_host() {
	population size=200 rate=600 random_births=1 life_ms=60000 random_deaths=1 age_ms=300000
	busy_host
	sleep 5
	watch
}

scenario_pool_of_pages() {
	population allocator=1 rate=1200 life_ms=120000 age_ms=130000
	watch
}

scenario_pools_of_areas() {
	population allocator=2 size=16384 rate=120 life_ms=50000 age_ms=60000
	population allocator=3 size=32 rate=240 life_ms=90000 age_ms=100000
	watch
}

scenario_pool_that_fills() {
	population size=1024 rate=1200 random_births=1 life_ms=8000
	watch
}

scenario_warming_cache() {
	start eval 'sleep 3; population size=256 rate=6000 random_births=1 limit=400'
	watch
}

scenario_collected_in_sweeps() {
	population size=128 rate=3000 life_ms=1000 sweep_ms=7000
	watch
}

scenario_bursts() {
	population size=2048 rate=6000 life_ms=3000 random_deaths=1 on_ms=1000 cycle_ms=5000
	watch
}

scenario_sampled_busy() {
	busy_host
	sleep 5
	watch --sample-bytes 16K
}

scenario_sampled_pool() {
	population size=4096 rate=6000 life_ms=60000 age_ms=70000
	watch --sample-bytes 64K
}

scenario_heap_pool() {
	start "$PROGRAMS/heap_habits" pool 9999
	sleep 1
	watch -p "$load_pid"
}

scenario_heap_sessions() {
	watch -- "$PROGRAMS/heap_habits" sessions 300
}

scenario_heap_perl_cache() {
	start perl -e 'for (;;) { $cache{int rand 100} = "x" x (500 + rand 500) for 1..3; select undef, undef, undef, 0.02 }'
	sleep 3
	watch -p "$load_pid"
}

scenario_heap_python_json() {
	start python3 -c 'import json, time
while True: json.loads(json.dumps([{"n": "x" * 700}] * 10)); time.sleep(0.05)'
	sleep 5
	watch -p "$load_pid"
}

scenario_fast() {
	population size=1024 rate=6000
	watch
}

scenario_slow() {
	population size=256 rate=4
	watch
}

scenario_slow_on_a_busy_host() {
	population size=96 rate=4
	busy_host
	sleep 5
	watch
}

scenario_slow_at_random() {
	population size=32 rate=20 random_births=1
	every 0.3 container
	watch
}

scenario_rare_under_churn() {
	population size=192 rate=3000 batch=20 life_ms=100 lose_one_in=1000
	watch
}

scenario_rare_on_a_busy_host() {
	population size=512 rate=3000 batch=10 life_ms=500 random_deaths=1 lose_one_in=500
	busy_host
	sleep 5
	watch
}

scenario_in_bursts() {
	population size=2048 rate=6000 on_ms=300 cycle_ms=4000
	watch
}

scenario_steady_on_a_busy_host() {
	population size=64 rate=600 random_births=1
	busy_host
	sleep 5
	watch
}

scenario_pages() {
	population allocator=1 rate=300
	stress . --fork 1 --pipe 1
	sleep 2
	watch
}

scenario_percpu() {
	population allocator=3 size=16 rate=180
	every 0.1 container
	sleep 2
	watch
}

scenario_vmalloc() {
	population allocator=2 size=8192 rate=120 random_births=1
	stress . --pthread 1 --pthread-max 8
	sleep 2
	watch
}

scenario_beside_a_pool() {
	population size=512 rate=900
	population size=512 rate=300 life_ms=40000 age_ms=60000
	watch
}

scenario_beside_a_warming_cache() {
	population size=128 rate=120
	start eval 'sleep 3; population size=4096 rate=6000 limit=300'
	watch
}

scenario_among_long_lives() {
	population size=256 rate=3000 life_ms=5000 lose_one_in=20 age_ms=10000
	watch
}

scenario_growing_buffer() {
	population size=64 rate=120 resize=4096 allocator=2
	watch
}

scenario_starting_late() {
	start eval 'sleep 10; population size=1024 rate=1200'
	watch
}

scenario_memfd() {
	start "$PROGRAMS/heap_habits" memfd 9999
	watch
}

scenario_tmpfs_log() {
	scratch
	every 0.2 eval 'seq 2000 >>scratch/log'
	every 0.3 container
	watch
}

scenario_open_sockets() {
	every 0.2 eval 'exec {socket}<>/dev/udp/127.0.0.1/9'
	watch
}

scenario_sampled_leak() {
	population size=2048 rate=3000
	busy_host
	sleep 5
	watch --sample-bytes 64K
}

scenario_driver_dummy() {
	driver dummy_faulty
	every 0.2 link dummy
	watch
}

scenario_driver_ifb() {
	driver ifb_faulty
	every 0.5 link ifb
	every 0.3 container
	watch
}

scenario_driver_veth() {
	driver veth_faulty
	every 0.3 link veth
	watch
}

scenario_driver_sfq() {
	driver sfq_faulty
	every 0.3 eval 'tc qdisc add dev lo root sfq && tc qdisc del dev lo root'
	watch
}

scenario_driver_binfmt() {
	driver binfmt_faulty
	mkdir -p scratch
	mount -t binfmt_misc none scratch
	every 0.3 eval 'echo :trial:E::trial::/bin/true: >scratch/register; echo -1 >scratch/trial'
	watch
}

scenario_driver_vfat() {
	modprobe fat
	driver vfat_faulty
	disk vfat busybox mkdosfs /dev/vda
	every 0.2 eval 'touch disk/a-long-name; rm disk/a-long-name'
	watch
}

scenario_driver_minix_buffers() {
	driver minix_buffers
	disk minix mkfs.minix -3 /dev/vda
	every 0.1 eval 'head -c 20K /dev/zero >disk/$round'
	watch
}

scenario_driver_minix_pages() {
	driver minix_pages
	disk minix mkfs.minix -3 /dev/vda
	every 0.1 eval 'mkdir disk/d; touch disk/d/f; rm -r disk/d'
	watch
}

scenario_heap_steady() {
	start "$PROGRAMS/heap_habits" steady 9999
	sleep 1
	watch -p "$load_pid"
}

scenario_heap_rare() {
	watch -- "$PROGRAMS/heap_habits" rare 300
}

scenario_heap_buffer() {
	start "$PROGRAMS/heap_habits" buffer 9999
	sleep 1
	watch -p "$load_pid"
}

scenario_heap_segments() {
	watch -- "$PROGRAMS/heap_habits" segments 200
}

scenario_heap_own_break() {
	start "$PROGRAMS/heap_habits" own_break 9999
	sleep 1
	watch -p "$load_pid"
}

scenario_heap_perl_cycle() {
	start perl -e 'for (;;) { { my $node = { text => "x" x 900 }; $node->{self} = $node } select undef, undef, undef, 0.05 }'
	sleep 3
	watch -p "$load_pid"
}

scenario_stress_ipc() {
	stress . --shm 1 --shm-bytes 1M --sem 1 --mq 1 --eventfd 1 --signalfd 1
	sleep 3
	watch
}

scenario_archives() {
	ext4
	every 0.2 eval 'tar -czf disk/$((round % 5)).tar.gz /etc/ssl /etc/default; sync'
	sleep 2
	watch
}

scenario_database() {
	ext4
	every 0.1 python3 -c 'import sqlite3
db = sqlite3.connect("disk/db")
db.execute("create table if not exists t(x)")
db.execute("insert into t values (randomblob(9000))")
db.commit()'
	sleep 3
	watch
}

scenario_links_and_queues() {
	modprobe veth
	every 0.3 link veth
	every 0.3 eval 'tc qdisc add dev lo root tbf rate 1gbit burst 1m limit 1m; tc qdisc del dev lo root'
	sleep 3
	watch
}

scenario_mounts() {
	mkdir -p scratch
	every 0.1 eval 'mount -t tmpfs none scratch; seq 9999 >scratch/f; umount scratch'
	sleep 2
	watch
}

scenario_monitoring() {
	every 0.2 eval 'cat /proc/[0-9]*/stat /proc/net/dev /sys/class/net/*/statistics/*; ps ax'
	every 0.5 container
	sleep 3
	watch
}

scenario_nightly_job() {
	ext4
	start eval 'sleep 7; for round in {1..8}; do container; cp -r /etc/default disk/$round; done'
	watch
}

scenario_pools_among_containers() {
	population size=700 rate=900 random_births=1 life_ms=30000 age_ms=40000
	population size=40 rate=200 batch=5 life_ms=5000 random_deaths=1 age_ms=30000
	every 0.2 container
	sleep 2
	watch
}

scenario_heap_python_queue() {
	start python3 -c 'import collections, time
recent = collections.deque(maxlen=150)
while True: recent.append(bytes(2000)); time.sleep(0.03)'
	sleep 3
	watch -p "$load_pid"
}

scenario_heap_awk() {
	start awk 'BEGIN { for (;;) { seen[n++ % 50] = sprintf("%900s", n); if (n % 5 == 0) system("sleep 0.1") } }'
	sleep 2
	watch -p "$load_pid"
}

scenario_one_in_200_among_containers() {
	population size=300 rate=12000 random_births=1 life_ms=200 lose_one_in=200
	every 0.2 container
	watch
}

scenario_pages_on_a_timer() {
	population allocator=1 rate=20 batch=16
	every 0.05 rewrite_file /tmp
	watch
}

scenario_beside_a_collector() {
	population size=80 rate=90 random_births=1
	population size=80 rate=2000 life_ms=500 sweep_ms=4000
	watch
}

scenario_growing_slab_buffer() {
	population size=4096 rate=240 resize=8192
	every 0.3 container
	watch
}

scenario_percpu_on_a_busy_host() {
	population allocator=3 size=256 rate=600 life_ms=1000 lose_one_in=8
	busy_host
	sleep 3
	watch
}

scenario_driver_sfq_on_a_busy_host() {
	driver sfq_faulty
	busy_host
	every 1 eval 'tc qdisc add dev lo root sfq && tc qdisc del dev lo root'
	sleep 3
	watch
}

scenario_driver_dummy_in_namespaces() {
	driver dummy_faulty
	every 0.5 unshare -n ip link add trial type dummy
	sleep 2
	watch
}

scenario_shm_files() {
	scratch
	every 0.5 eval 'seq 3000 >scratch/$round'
	every 0.2 container
	watch
}

scenario_heap_python_list() {
	start python3 -c 'import json, time
seen = []
while True: json.dumps(["x" * 800] * 5); seen.append(bytes(1500)); time.sleep(0.2)'
	sleep 3
	watch -p "$load_pid"
}

scenario_heap_perl_string() {
	start perl -e 'for (;;) { $log .= "x" x 2000; select undef, undef, undef, 0.03 }'
	sleep 2
	watch -p "$load_pid"
}

scenario_table() {
	oversight table 60000
	every 0.2 oversight turn 100
	watch
}

scenario_lost_beside_a_table() {
	oversight table 60000
	every 0.2 eval 'oversight turn 100; oversight lose 10'
	watch
}

scenario_lost_once() {
	load_oversights
	watch --kernel --scan -- sh -c 'echo lose 3 >/sys/module/oversights/parameters/run; sleep 9'
}

scenario_kept_beside_a_table() {
	oversight table 60000
	every 0.2 eval 'oversight turn 100; oversight keep 10'
	watch
}

scenario_pinned_pages() {
	load_oversights
	every 1 dd if=/dev/zero of=/dev/oversights bs=256K count=1 status=none
	watch
}

scenario_flagged_cache() {
	load_oversights
	every 0.5 oversight flagged 1
	watch
}

scenario_pids() {
	load_oversights
	every 0.5 eval '(oversight pid 1)'
	watch
}

scenario_many_ways() {
	load_oversights
	every 1.5 eval 'oversight deep $((round % 20))'
	watch
}

scenario_heap_shell_loop() {
	watch -d 30 -- bash -c 'while :; do ls / >/dev/null; sleep 0.1; done'
}

scenario_heap_teardown() {
	watch -- "$PROGRAMS/heap_habits" teardown 200
}

scenario_heap_forgetful() {
	watch -- sh -c "sleep 2; exec $PROGRAMS/heap_habits forgetful 2"
}
