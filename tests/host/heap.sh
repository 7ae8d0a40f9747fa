#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: heap.sh [NAME...]
#
# Runs the scripts of tests/heap/ with the preloaded library. The reader is never root
# here, so it cannot load anything. Guests run some of the same scripts with uprobes.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

# Another user may not be able to read the checkout or the cache.
built=$("$SRC/tests/vm/build.sh" 6.1 programs) || exit
PROGRAMS=$SCRATCH/programs READER=$SCRATCH/memalloc AS_USER=$SCRATCH/as-user
mkdir "$PROGRAMS"
cp -r "${built%/*}"/programs-amd64/{*heap*,nginx,by_valgrind} "$PROGRAMS"
install -m 755 "$MEMALLOC" "$READER"
install -m 644 "${MEMALLOC%/*}/libmemalloc_heap.so" "$SCRATCH"
drop=
[ "$EUID" != 0 ] || drop="setpriv --reuid 65534 --regid 65534 --clear-groups"
MEMALLOC=$SCRATCH/memalloc-as-user
printf '#!/bin/bash\nexec %s "$@"\n' "$drop" >"$AS_USER"
printf '#!/bin/bash\nexec %s "$@"\n' "$drop $READER" >"$MEMALLOC"
chmod +x "$AS_USER" "$MEMALLOC"
chmod -R a+rX "$SCRATCH"
chmod a+w "$TMPDIR"
node=$(dirname "$(realpath "$(command -v node)")")
"$AS_USER" test -x "$node/node" || { cp "$node/node" "$PROGRAMS" && node=$PROGRAMS; }

# perl copies the environment into its heap, which is compared with valgrind's figures.
for name in $(compgen -e); do
	# shellcheck disable=SC2163 # the variable of that name
	export -n "$name"
done
export PATH=/usr/sbin:/usr/bin:$node HOME=$SCRATCH LC_CTYPE=C.UTF-8 TMPDIR PROGRAMS
# shellcheck source=tests/heap/lib.bash
. "$SRC/tests/heap/lib.bash"
umask 0
set +u
[ $# -gt 0 ] || set -- "$SRC"/tests/heap/*.sh
for script; do
	script=$(basename "$script" .sh)
	mkdir "$SCRATCH/work/$script" && cd "$_" || exit
	# shellcheck disable=SC1090 # each is checked by itself
	. "$SRC/tests/heap/$script.sh"
done
