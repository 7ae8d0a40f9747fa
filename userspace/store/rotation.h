/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The service's folder of recordings.
 */
#ifndef STORE_ROTATION_H
#define STORE_ROTATION_H

#include <stddef.h>
#include <stdint.h>

#include "base/safe_path.h"

/* Make the folder if need be, and lock it. Returns the descriptor to close. */
int rotation_lock(const char *folder);

/* A free name in the folder, without a suffix. The caller frees it. */
char *rotation_next_name(const char *folder);

/* Whether a recording in the locked folder has this place, or may come to. */
bool rotation_owns(int lock, const struct safe_path *place);

/*
 * Clear away each database that a killed service left in the locked folder.
 * @pack gets its name without a suffix; if that fails, the file is only renamed.
 */
void rotation_salvage(int lock, const char *folder,
		      int (*pack)(const char *name));

/*
 * Delete the oldest recordings until the rest fit in @max_bytes. Only files
 * that the service names count, or are touched.
 */
void rotation_prune(const char *folder, uint64_t max_bytes);

struct rotation_entry {
	char *path;
	/* By its name. */
	uint64_t start_ms;
	/* A service is writing it; or it could not be packed. */
	bool is_open, is_set_aside;
};

/* The recordings, oldest first. The caller frees each path, and the list. */
int rotation_list(const char *folder, struct rotation_entry **entries,
		  size_t *count);

#endif /* STORE_ROTATION_H */
