/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the slab caches that the kernel has merged.
 */
#ifndef HOST_CACHES_H
#define HOST_CACHES_H

#include "model/profile.h"

#define CACHES_FOLDER "/sys/kernel/slab"

/* Fill profile->cache_aliases from a folder laid out as CACHES_FOLDER. */
void caches_find_aliases(struct profile *profile, const char *folder);

/*
 * What one object from each of these caches costs. Spaces separate their names.
 * One that this kernel lacks adds nothing, and without root none does.
 */
int64_t caches_object_bytes(const char *names);

#endif /* HOST_CACHES_H */
