/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds this process's memory cgroup, and tells which cgroups have been removed.
 */
#ifndef HOST_CGROUPS_H
#define HOST_CGROUPS_H

#include "model/profile.h"

#define CGROUPS_MOUNT "/sys/fs/cgroup"
#define CGROUPS_V1_MEMORY CGROUPS_MOUNT "/memory"

/* Where the true root of the hierarchy that controls memory is mounted, or NULL. */
const char *cgroups_root(void);

/* The memory cgroup of "/proc/PID", for the caller to free; or NULL. */
char *cgroups_path_of(const char *process, bool *is_v1);

/*
 * The folder of this process's memory cgroup, for the caller to free; or NULL. The
 * root is "", or a folder that stands in for "/".
 */
char *cgroups_own_folder(const char *root, bool *is_v1);

/* As sysfile_number(), for the file @name in a cgroup's folder. */
uint64_t cgroups_number(const char *folder, const char *name, const char *key,
			uint64_t otherwise);

/* The cgroups that were removed, but are still in memory. -1 if that is unknown. */
int64_t cgroups_count_dying(void);

/* False too if this process cannot see the whole tree, as in a container. */
bool cgroups_is_removed(const char *path);

/* Fill profile->removed_cgroups, with the largest if there are very many. */
void cgroups_note_removed(struct profile *profile);

#endif /* HOST_CGROUPS_H */
