# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# For the cases of memalloc census.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

if ! kernel_has CONFIG_PROC_KCORE || ! kernel_has CONFIG_DEBUG_INFO_BTF; then
	skip "$CASE" "this kernel has no /proc/kcore, or no BTF"
	exit 0
fi

# hoard KIND COUNT: see hoard.c.
hoard() {
	[ -d /sys/module/hoard ] || insmod "$MODULES/hoard.ko"
	echo "$*" >/sys/module/hoard/parameters/add
}

# fill ARGUMENT...: see filler.c. It stays until the case ends. Sets filler.
fill() {
	: >said
	"$PROGRAMS/filler" "$@" >said &
	filler=$!
	until [ -s said ]; do
		kill -0 "$filler" || fail "filler $* works" || return
		sleep 0.1
	done
}

# census ARGUMENT...: as reader does, with JSON in out.
census() {
	progress "census $*"
	reader census --format json "$@"
	CENSUSES=$((${CENSUSES:-0} + 1))
	echo "$out" >"$OUT/$CASE-$CENSUSES.json"
}

# check_json NAME FILTER: jq finds it true of out.
check_json() {
	if [ "$status" = 0 ] && [ "$(jq "$2" <<<"$out")" = true ]; then
		pass "$1"
	else
		fail "$1" "status $status" "$err" "$2" "$(jq -c '.notes, .kinds, .abnormal,
			.dying_cgroups, .page_pools, .shapes[:4][] | select(length > 0)' <<<"$out")"
	fi
}

# check_shape NAME PERCENT HOLDER: some shape has that share, and matches that holder.
check_shape() {
	check_json "$1" "any(.shapes[]; (.share * 100 - $2 | fabs) < 5 and
		(.held_by[0].way | test(\"$3\")))"
}

# variable NAME: a pattern for one of the fixture's, as far as this kernel names it.
variable() {
	if kernel_has CONFIG_KALLSYMS_ALL; then
		echo "$1 .hoard."
	else
		echo "data of .hoard."
	fi
}
