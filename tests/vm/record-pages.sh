# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone systemd
# limit: 400
#
# A guest script: records the packages in tests/data/pages, which the page's tests
# open. docs/testing.md has the command.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

POD=kubepods-burstable-pod3f9c2a10_6b7e_4d55_9a3c_5e1f0d8b7c42
export MEMALLOC_DEBUG_PATH=/nonexistent

# The packages keep the command line, which is to hold no path of the host's.
memalloc() {
	(exec -a memalloc "$MEMALLOC" "$@")
}

busybox hostname guest
load_hunts
load_memalloc start=0
mkdir out
exec >/dev/null

# The leak is not the largest stack, and some of its objects are freed.
echo receive >$HUNTS/drip
(sleep 1.5 && echo small 40000 >$HUNTS/run) &
memalloc leaks -d 8 --settle 1 --scan --module hunts --package -o out/leaks
rmmod hunts
load_hunts

(sleep 1 && echo small 60000 >$HUNTS/run) &
memalloc leaks -d 3 --settle 0 --max-memory 3M --module hunts --package -o out/lossy
rmmod hunts
load_hunts

echo receive >$HUNTS/drip
(exec -a memalloc "$MEMALLOC" service --folder state -i 1 --sample-bytes 8K -z 1025 -Z 2048) &
sleep 5
memalloc -d 3 --allocators percpu
sleep 6
kill $!
wait $!
mv state/service-*.tar.gz out/gapped.tar.gz
rmmod hunts
load_hunts

(
	sleep 1
	for container in 1 2 3; do
		systemd-run --quiet --scope --slice "$POD.slice" \
			--unit "cri-containerd-$(sha256sum <<<$container | cut -c -64)" \
			sh -c "echo small ${container}00 >$HUNTS/run"
	done
) &
memalloc -d 12 -i 3 --by cgroup --module hunts --package -o out/cgroups

# Built here, so that the package holds no path of the host's.
cp "$SRC/tests/fixtures/programs/heap_answers.c" .
gcc -O2 -w -D_GNU_SOURCE -I "$SRC/include" -o heap_answers heap_answers.c
memalloc check --heap --package -o out/heap -- ./heap_answers habits

# Two runs of a program that frees all, and has one function called from two places.
cat >twice.c <<'END'
#include <stdlib.h>
#include <unistd.h>

static __attribute__((noinline)) void *a_function_with_a_rather_long_name(size_t size)
{
	return malloc(size);
}

int main(int argc, char **argv)
{
	void *first = a_function_with_a_rather_long_name(1000 * atoi(argv[1]));
	void *second = a_function_with_a_rather_long_name(300 * atoi(argv[1]));

	sleep(2);
	if (argc > 2)
		return 0;
	free(first);
	free(second);
	return !malloc(8);
}
END
gcc -O0 -o twice twice.c
memalloc --package -o out/ended -- ./twice 10
memalloc --package -o out/kept -- ./twice 70 keep

# Several stacks are lost, two of them alike, and one that is not gains most at once.
insmod "$MODULES/strays.ko"
(
	for round in {1..24}; do
		for kind in lost_slab lost_cycle lost_large lost_pages held_list; do
			echo $kind 3 >/sys/module/strays/parameters/add
		done
		[ "$round" != 12 ] || echo small 60000 >$HUNTS/run
		sleep 0.25
	done
) &
memalloc leaks -d 6 --settle 1 --scan --package -o out/lost
cp out/* "$OUT"
check_eq "all are recorded" 8 "$(compgen -G 'out/*.tar.gz' | wc -l)" >&2
