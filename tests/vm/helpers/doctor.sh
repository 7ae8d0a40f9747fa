# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # jq expands these
#
# For cases that set doctor on the fixture program "hold".
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

CGROUPS=/sys/fs/cgroup
declare -A PIDS
# Pages of the program itself would come and go with it.
cp "$PROGRAMS/hold" "$MEMALLOC" .
HOLD=$PWD/hold MEMALLOC=$PWD/memalloc

# start NAME COMMAND...: run it in the new cgroup /NAME, until it prints "held".
start() {
	local name=$1 line

	mkdir -p "$CGROUPS/$name"
	rm -f started && mkfifo started
	(echo 0 >"$CGROUPS/$name/cgroup.procs" && exec "${@:2}") >started &
	PIDS[$name]=$!
	disown
	read -r -t 40 line <started
	[ "$line" = held ] || fail "$name starts"
}

is_empty() {
	[ -z "$(<"$CGROUPS/$1/cgroup.procs")" ]
}

# stop NAME: end all in that cgroup.
stop() {
	# shellcheck disable=SC2046 # one word a process
	is_empty "$1" || kill -KILL $(<"$CGROUPS/$1/cgroup.procs") 2>/dev/null
	wait_until is_empty "$1"
}

stop_all() {
	local name

	for name in "${!PIDS[@]}"; do
		stop "$name"
		rmdir "$CGROUPS/$name"
	done
	PIDS=()
}

# examine SECONDS: leave the report in report.json.
examine() {
	"$MEMALLOC" doctor -d "$1" --format json >report.json || fail "doctor runs"
	cp report.json "$OUT/$CASE.json"
}

# ask FILTER: of the report. "process(PID)" and "cgroup(PATH)" give holders.
ask() {
	jq -r 'def process($pid): .holders[] | select(.pid == $pid);
		def cgroup($path): .holders[] | select(.kind == "cgroup" and .name == $path);
		def host: .holders[0]; def mib: . / 1048576 | round; '"$1" report.json
}

# In bytes, with what the CPUs keep free.
free_memory() {
	echo 1 >/proc/sys/vm/stat_refresh
	awk -v page="$PAGE" '$1 == "count:" { sum += $2 } $1 == "pages" { sum += $3 }
		END { printf "%.0f\n", sum * page }' /proc/zoneinfo
}

# doctor's own entries in /proc would go with the process, so they are dropped first.
free_without_slab() {
	echo 2 >/proc/sys/vm/drop_caches
	free_memory
}

has_come_back() {
	(($(free_without_slab) - $1 >= $2))
}

# check_promise NAME BYTES COMMAND...: the command frees that much, to within 10%.
check_promise() {
	local promised=$2 before back tries

	progress "$1"
	before=$(free_without_slab)
	"${@:3}"
	# Workers and RCU free much of it, in their own time.
	for ((tries = 0; tries < 30; tries++)); do
		has_come_back "$before" $((promised * 97 / 100)) && break
		sleep 0.1
	done
	sleep 0.3
	back=$(($(free_without_slab) - before))
	check "$1: $((promised / 1024)) KiB promised, $((back / 1024)) KiB came back" \
		test $((promised > 8 << 20 && back * 10 >= promised * 9 && back * 10 <= promised * 11)) = 1
}

# A database, a logger, a proxy in its own network, and three that hold little.
check_six_containers() {
	local name used

	echo 200000 200000 200000 >/proc/sys/net/ipv4/tcp_mem
	start db "$HOLD" anonymous 287
	start logger "$HOLD" deleted 159
	start proxy unshare -n sh -c 'ip link set lo up; exec "$0" tcp 136' "$HOLD"
	start cache "$HOLD" tmpfs 20
	start web "$HOLD" anonymous 10
	start queue "$HOLD" pipes 5
	reader doctor -d 1
	echo "$out" >"$OUT/$CASE.txt"
	check_match "the first lines name the largest holder" \
		"Largest: a restart of anonymous \\(pid ${PIDS[db]}\\) in /db would free 28[789]\\." "$(lead)"
	check_eq "the containers are listed, the largest first" \
		"/db /logger /proxy /cache /web /queue" \
		"$(grep -oE '  /(db|logger|proxy|cache|web|queue)$' <<<"$out" | xargs)"
	check_match "each problem has a command" \
		"^ memalloc leaks -p ${PIDS[db]} lsof .* -p ${PIDS[logger]} nsenter -t ${PIDS[proxy]} -n ss " \
		"$(sed -n 's/^ *\$ / /p' <<<"$out" | tr -d '\n')"
	check_match "the deleted file is named" '159\.0 MiB .*/log \(deleted\)$' "$out"
	check_match "the last line leads to the largest" \
		"^Next: memalloc leaks -p ${PIDS[db]}\$" "${out##*$'\n'}"

	examine 1
	used=$(($(awk '/^MemTotal/ { print $2 }' /proc/meminfo) * 1024 - $(free_memory)))
	check_eq "the holdings add up to the totals" true "$(ask '([.holders[].holdings[].bytes] | add)
		== (host | .restart_bytes + .reclaim_bytes + .staying_bytes)')"
	check_match "and those to the memory in use, in MiB" '^-?[0-9]$' \
		"$(ask "[.holders[].holdings[].bytes] | add - $used | mib")"
	check_eq "a charge is not counted beside its holder" true \
		"$(ask '[cgroup("/db", "/logger", "/proxy").staying_bytes | mib] | max < 8')"
	check_eq "the charge itself is given" true "$(ask 'cgroup("/db").charged_bytes | mib - 288 | fabs < 3')"
	for name in db logger proxy; do
		check_promise "/$name" "$(ask "cgroup(\"/$name\").restart_bytes")" stop $name
	done
	stop_all
}
