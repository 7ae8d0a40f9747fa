// SPDX-License-Identifier: GPL-2.0
/* Is the id of a cgroup read by cgroup_id()? */
#include <linux/cgroup.h>

void *probe = cgroup_id;
