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
cp out/* "$OUT"
check_eq "all are recorded" 5 "$(compgen -G 'out/*.tar.gz' | wc -l)" >&2
