# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers
#
# A task, cache or cgroup cannot forge a line or a field with its name.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

# Each has a line break or a field separator before FORGED, and an escape code.
TASK=$'t\nFORGED \e[2J\\'
CGROUP=$'/sys/fs/cgroup/g\rFORGED bytes=9\t\e[2J\xff'
CACHE_NAME='c\nFORGED\x20bytes=9\e[2J'

check_report() {
	LC_ALL=C check_no_match "$1 has no forged line and no control code" \
		'^FORGED|[[:cntrl:]]' "$2"
}

load_memalloc top=0 statistics=slab,page
(
	if kernel_has CONFIG_CGROUPS; then
		mkdir "$CGROUP"
		echo 0 >"$CGROUP/cgroup.procs"
	fi
	# A task is named after the file that it runs.
	ln -s "$(command -v insmod)" "$TASK"
	exec -a insmod "./$TASK" "$MODULES/named_cache.ko" "name=$CACHE_NAME"
)

for name in $REPORTS; do
	report=$(cat "$FILES/$name") || fail "$name can be read"
	check_report "$name" "$report"
done
check_match "the task is shown, escaped" 't\\x0aFORGED' "$(<$FILES/commands)"
check_match "the cache is shown, escaped" 'c\\x0aFORGED' "$(<$FILES/caches)"
if kernel_has CONFIG_CGROUPS; then
	check_match "the cgroup is shown, escaped" 'g\\x0dFORGED' \
		"$(<$FILES/cgroups)"
	rmdir "$CGROUP"
fi
check_no_match "no name adds a field to the snapshot" ' bytes=9(\\|$)' \
	"$(grep -a '^site ' $FILES/snapshot)"

report=$("$MEMALLOC" -d 1 -t 1000)
check_match "the reader reports the cache's stack" named_cache_fill "$report"
check_report "the reader's report" "$report"
