# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version
# gate: 6.1
#
# Only root, with CAP_SYS_ADMIN, can read or change anything.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# opened_by COMMAND...: print each file that a shell run by COMMAND can open.
opened_by() {
	# shellcheck disable=SC2016 # that shell expands these
	"$@" bash -c 'for file; do
		{ true <"$file"; } 2>/dev/null && echo "read $file"
		{ true >>"$file"; } 2>/dev/null && echo "write $file"
	done; echo tried' - "${files[@]}" | xargs
}

load_memalloc
shopt -s nullglob
files=("$FILES"/* "$DEBUGFS_FILES"/*)
before=$(describe_settings)

check_eq "the safety cases know every report" "$REPORTS" \
	"$(find $FILES -type f ! -name heap \( ! -perm -u+w -o -name snapshot \) -printf '%P\n' | sort | xargs)"
check_match "root opens the files" "read $FILES/top .*tried" "$(opened_by env)"
check_eq "another user opens none" tried "$(opened_by "${NOBODY[@]}")"
check_eq "root without CAP_SYS_ADMIN opens none" tried \
	"$(opened_by setpriv --bounding-set=-sys_admin)"
if kernel_has CONFIG_USER_NS; then
	check_eq "root of a user namespace opens none" tried \
		"$(opened_by unshare --user --map-root-user)"
else
	skip "root of a user namespace opens none" "no user namespaces"
fi
files=(/sys/module/memalloc/parameters/*)
check_match "root opens the parameters" "^read .*tried" "$(opened_by env)"
check_eq "another user opens no parameter" tried \
	"$(opened_by "${NOBODY[@]}")"

error=$("${NOBODY[@]}" "$MEMALLOC" -d 1 2>&1)
check_eq "the reader refuses another user" 2 $?
check_match "and says that it needs root" root "$error"
check_eq "nothing has changed" "$before" "$(describe_settings)"
