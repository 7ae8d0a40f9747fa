# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # jq's variables
#
# Compares "memalloc io" with /proc/diskstats.

# disk_counts DISK: reads and their bytes, writes and their bytes, and flushes if
# the kernel counts those.
disk_counts() {
	local stat

	read -ra stat <"/sys/block/$1/stat"
	echo "${stat[0]} $((stat[2] * 512)) ${stat[4]} $((stat[6] * 512)) ${stat[15]}"
}

# watch_disk DISK SCRIPT [OPTION...]: leave the report in io.json, and check it.
watch_disk() {
	local disk=$1 script=$2 before after i want=()

	shift 2
	read -ra before < <(disk_counts "$disk")
	"$MEMALLOC" io --format json "$@" -- bash -c "$script" >io.json
	read -ra after < <(disk_counts "$disk")
	for i in "${!after[@]}"; do
		want+=($((after[i] - before[i])))
	done
	[[ ${want[*]} == *[1-9]* ]] || fail "$disk has had requests"
	check_eq "$disk agrees with diskstats (${want[*]})" "${want[*]}" \
		"$(jq -r --arg disk "$disk" --argjson known ${#want[@]} '
		def sum(kind; field):
			[.traffic[] | select(.name == $disk and (.rwbs | test(kind))) |
			field] | add // 0;
		[sum("^R"; .requests), sum("^R"; .bytes), sum("^F?W"; .requests),
		sum("^F?W"; .bytes), sum("^FF"; .requests)][:$known] | join(" ")' io.json)"
}

# io_value FILTER: a value of the last report.
io_value() {
	jq -c "$1" io.json
}
