# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version uprobes arch
#
# A target in an overlay root, with its own mounts and pids, is tracked.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

if ! modprobe overlay 2>/dev/null; then
	skip "containers" "this kernel has no overlayfs"
	exit 0
fi
load_memalloc start=0

loader=$(grep -o -m 1 '/.*/ld-linux.*' /proc/$$/maps)
mkdir -p lower/{app,lib,lib64,old,proc} upper work root
cp "$LIBC" "$loader" lower/lib
cp "$PROGRAMS/heap_calls" lower/app/server
# As in real images, an absolute link leads to the loader.
ln -s "/lib/${loader##*/}" lower/lib64

# shellcheck disable=SC2016 # for the inner shell
CONTAINER=(unshare --mount --pid --fork sh -ec '
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root
	cd root
	[ -z "$COPY_UP" ] || touch app/server lib/*
	mount -t proc none proc
	exec chroot . /app/server "$@"' -)

for COPY_UP in "" yes; do
	export COPY_UP
	layer=${COPY_UP:+upper}

	start_server "${CONTAINER[@]}" serve
	attach "$(busybox pidof server)"
	ask_server 3
	end_server
	wait "$TRACKER"
	check_owners "attached, in the ${layer:=lower} layer" \
		"leak_on_request heap 3000 3 main"
	check_match "with the files' names" 'malloc.*\[libc\.so\.6\]' "$(<report)"

	track "${CONTAINER[@]}" family
	check_owners "launched, in the $layer layer" "$FAMILY"
	check_eq "with no blind spot" none "$(blind_spots)"
done
