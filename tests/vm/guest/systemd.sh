#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Makes the guest's root writable, and hands process 1 to systemd, which starts
# the runner as a unit.
set -e

modprobe overlay
for dir in etc usr var; do
	mkdir -p "/layers/$dir"/{upper,work}
	mount -t overlay overlay "/$dir" \
		-o "lowerdir=/$dir,upperdir=/layers/$dir/upper,workdir=/layers/$dir/work"
done

# Packages expect /lib to be a link. Nothing dynamic runs while it is missing.
rm -rf /usr/lib/modules
mv /lib/modules /usr/lib/
# shellcheck disable=SC2114 # the guest's own, on tmpfs
rm -r /lib
busybox ln -s usr/lib /lib

# The host's own units, mounts and policy have no business here.
rm -rf /etc/systemd/system /usr/lib/systemd/system-generators /etc/fstab \
	/usr/lib/systemd/system/*.target.wants /usr/sbin/policy-rc.d /var/log/journal
mkdir /etc/systemd/system
systemd-id128 new >/etc/machine-id
cat >/etc/systemd/system/runner.service <<END
[Unit]
Wants=systemd-journald.service
After=systemd-journald.service

[Service]
ExecStart=/bin/bash -c '. /job/environment; . "\$\$SRC/tests/vm/guest/runner.sh"'
END
exec /lib/systemd/systemd --unit=runner.service
