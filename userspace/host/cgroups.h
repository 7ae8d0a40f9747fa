/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells which cgroups have been removed.
 */
#ifndef HOST_CGROUPS_H
#define HOST_CGROUPS_H

#include "model/profile.h"

#define CGROUPS_V1_MEMORY "/sys/fs/cgroup/memory"

/* False too if this process cannot see the whole tree, as in a container. */
bool cgroups_is_removed(const char *path);

/* Fill profile->removed_cgroups, with the largest if there are very many. */
void cgroups_note_removed(struct profile *profile);

#endif /* HOST_CGROUPS_H */
