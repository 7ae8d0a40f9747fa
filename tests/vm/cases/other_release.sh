# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# kernels: 6.1
# builds: release
#
# After an upgrade, the last release's module may still be loaded or installed.
# Each command refuses it, says what to do, and changes nothing.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

if [ ! -e "$RELEASE/memalloc.ko" ]; then
	skip "$CASE" "this checkout's history lacks the last release"
	exit 0
fi

MEMALLOC_MODULE=$RELEASE/memalloc.ko reader -d 1
check_refusal "an installed module is refused, and unloaded again" \
	'installed module is of another release.*install both'

MEMALLOC_MODULE=$RELEASE/memalloc.ko load_memalloc start=0
for command in "-d 1" "--uprobes -- touch ran" "leaks -d 4" "check -- touch ran" \
	"kmem -- touch ran" "peak -- touch ran" "io -- touch ran" cost \
	"service --folder state"; do
	# shellcheck disable=SC2086 # one word an argument
	reader $command
	check_match "$command: a loaded module is refused, with the cure" \
		"^2 memalloc: the loaded module is of another release.*'rmmod memalloc'" \
		"$status $err"
done
check "no workload has run" test ! -e ran
check_match "the module is left idle" '^state: idle' "$(</proc/memalloc/status)"

unload_memalloc
reader -d 1
check_ending "the cure works"
