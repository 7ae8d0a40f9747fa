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

/* A link in that folder, and the name of the folder that it leads to. */
struct cache_link {
	char *name;
	char *target;
};

/* The same from links that were found elsewhere. It frees them. */
void caches_note_links(struct profile *profile, struct cache_link *links,
		       size_t count);

/*
 * What one object from each of these caches costs. Spaces separate their names.
 * One that this kernel lacks adds nothing, and without root none does.
 */
int64_t caches_object_bytes(const char *names);

#endif /* HOST_CACHES_H */
