/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The service's folder of recordings.
 */
#ifndef STORE_ROTATION_H
#define STORE_ROTATION_H

#include <stdint.h>

#include "base/place.h"

/* Make the folder if need be, and lock it. Returns the descriptor to close. */
int rotation_lock(const char *folder);

/* A free name in the folder, without a suffix. The caller frees it. */
char *rotation_next_name(const char *folder);

/* Whether a recording in the locked folder has this place, or may come to. */
bool rotation_owns(int lock, const struct place *place);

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

#endif /* STORE_ROTATION_H */
