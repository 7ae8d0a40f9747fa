# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes arch sanitizers
# limit: 400
# parallel: yes
# gate: debug
#
# The module is loaded only for a program that cannot take the preloaded library.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

track sh -c 'ls /sys/module'
check_no_match "a launched program needs no module, even as root" '^memalloc$' "$(<report)"
check_method "it"
mkdir packaged
install -m 755 "$MEMALLOC" packaged
install -m 644 "${MEMALLOC%/*}/libmemalloc_heap.so" packaged
MEMALLOC=packaged/memalloc track "$PROGRAMS/heap_calls" family
check_eq "the library needs no x bit" "a preloaded library." "$(method)"

track sh -c '"$@"; exit' - "$PROGRAMS/heap_calls_static" family
check_match "a static child is left to the breakpoints" '^a preloaded library, and by uprobes' "$(method)"
check_owners "which count exactly" "$FAMILY"
track "$PROGRAMS/heap_detours" posix_spawn "$PROGRAMS/heap_calls_static" family
check_owners "also after posix_spawn()" "$FAMILY"
track setpriv --reuid 65534 "$PROGRAMS/heap_calls" family
check_owners "and for a program that another user runs" "$FAMILY"
check "the module has gone again" test ! -e /sys/module/memalloc
