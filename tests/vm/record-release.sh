# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# builds: release
#
# A guest script, for each release: records packages with the release's own
# halves, and what its reader prints of them. docs/testing.md says where they go.

export MEMALLOC_MODULE=$RELEASE/memalloc.ko MEMALLOC_DEBUG_PATH=$PROGRAMS/heap_debug
export PATH=$RELEASE/userspace:$PATH TZ=UTC
busybox hostname guest
# Built here, so that the package holds no path of the host's.
cp "$SRC/tests/fixtures/programs/heap_calls.c" .
gcc -g -w -D_GNU_SOURCE -o heap_calls heap_calls.c

exec >/dev/null
insmod "$MODULES/leaky_driver.ko"
memalloc leaks -d 4 --settle 1 -z 512 -Z 1024 --package -o leaks
memalloc -d 3 --sample-bytes 16K -z 512 -Z 1024 --addresses --package -o sampled
memalloc -z 1000 -Z 1024 --package -o killed >killed.txt &
wait_until grep -q Report-3 killed.txt
kill -KILL $!
wait
rmmod leaky_driver memalloc
memalloc --package -o heap -- ./heap_calls family
insmod "$MODULES/hunts.ko"
memalloc check -n 3 --settle 0 --module hunts --package -o check -- \
	sh -c "echo small 1 >/sys/module/hunts/parameters/run"
memalloc kmem --package -o kmem -- true

insmod "$MODULES/strays.ko"
printf 'echo %s 10 >/sys/module/strays/parameters/add\n' lost_slab held_list hidden_physical >plant
memalloc check -n 3 --settle 0 --module strays --scan --package -o scan -- sh plant
insmod "$MODULES/hoard.ko"
printf '%s\n' "listed 3000" "lost 2000" | while read -r hoard; do
	echo "$hoard" >/sys/module/hoard/parameters/add
done
memalloc census --package -o census
memalloc census --cache kmalloc-512 --package -o shapes

# A reader interrupts the service, which leaves a gap.
echo receive >/sys/module/hunts/parameters/drip
memalloc service --folder state -i 1 --always --sample-bytes 8K -z 1025 -Z 2048 &
wait_until grep -Eqs '^memalloc_judged_seconds [4-9]' state/memalloc.prom
memalloc -d 2 --allocators percpu
sleep 4
kill $!
wait $!
mv state/service-*.tar.gz service.tar.gz

cp "$SRC/tests/data/releases/commands" .
while read -r name arguments; do
	# shellcheck disable=SC2086 # one word an argument
	check "$name is written" memalloc $arguments >"$name"
done <commands
rm -r heap_calls{,.c} killed.txt plant state
cp ./* "$OUT"
