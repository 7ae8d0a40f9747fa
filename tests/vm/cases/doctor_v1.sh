# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: version
#
# doctor accounts by container where version 1 has the memory controller.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

mount -t tmpfs none $CGROUPS
CGROUPS=$CGROUPS/memory
mkdir $CGROUPS
if mount -t cgroup -o memory none $CGROUPS; then
	check_six_containers
else
	skip "$CASE" "this kernel's memory controller has no version 1"
fi
