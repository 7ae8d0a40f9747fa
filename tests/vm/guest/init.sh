#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash disable=SC1091
#
# The guest's first process. Assembles a root in memory from the host's files,
# and hands over to the runner.
set -e
/bin/busybox --install -s /bin
for module in /modules/*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

mkdir /new
mount -t tmpfs -o mode=755 root /new
cd /new
mkdir -p dev etc host job lib/modules mnt proc root run sys tmp usr var
chmod 1777 tmp
ln -s usr/bin usr/sbin usr/lib64 .
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs dev dev
mkdir dev/pts dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
# A kernel may lack any of these.
mount -t devpts devpts dev/pts || true
mount -t debugfs debugfs sys/kernel/debug || true
mount -t tracefs tracefs sys/kernel/tracing || true
mount -t securityfs securityfs sys/kernel/security || true
mount -t cgroup2 cgroup2 sys/fs/cgroup || true
ip link set lo up

# The host saves the machine here, and restores it for each later run with
# another serial number on the disk. Nothing above may depend on the job.
echo "guest: booted"
until [ "$(cat sys/block/vda/serial)" = run ]; do
	sleep 0.05
done

if grep -qw 9p proc/filesystems; then
	options=trans=virtio,version=9p2000.L,msize=512000
	mount -t 9p -o $options,ro,cache=loose host host
	mount -t 9p -o $options job job
else
	mount -t virtiofs -o ro host host
	mount -t virtiofs job job
fi
. job/environment
date -s "@$(cat job/time)" >/dev/null
for dir in etc usr var; do
	mount --bind "host$USERLAND/$dir" $dir
done
# A kernel that was built by hand lies outside the cache.
tree=$(readlink "host$KERNEL_DIR/build" | grep ^/) || true
for dir in "$SRC" "$CACHE" ${tree:+"$tree"}; do
	mkdir -p ".$dir"
	mount --bind "host$dir" ".$dir"
done
[ ! -d var/tmp ] || mount -t tmpfs tmp var/tmp

# /lib is /usr/lib, but for the modules, which are this kernel's and writable.
# shellcheck disable=SC2046 # one word a name
ln -s $(printf '/%s\n' usr/lib/* | grep -vx /usr/lib/modules) lib/
modules=lib/modules/$(uname -r)
mkdir "$modules"
if [ -d ".$KERNEL_DIR/root" ]; then
	# shellcheck disable=SC2046
	ln -s $(printf '%s\n' ".$KERNEL_DIR/root/$modules"/* |
		grep -v '/build$\|/source$' | cut -c 2-) "$modules/"
fi
ln -s "$KERNEL_DIR/build" "$modules/build"

exec switch_root /new /bin/bash "$SRC/tests/vm/guest/runner.sh"
