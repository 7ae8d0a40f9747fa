/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What it proves when a cache has grown, given that only the command's cgroup was
 * reclaimed.
 */
#ifndef CMD_CHECK_CACHES_H
#define CMD_CHECK_CACHES_H

#include "model/ranking.h"

enum cache_state {
	/* It is no cache, or reclaim has reached it and could not free it. */
	CACHE_PINNED,
	/* Reclaim may not have reached it. */
	CACHE_UNTESTED,
	/* The reader, or the processes of other cgroups, have filled it. */
	CACHE_FOREIGN,
};

/* @cgroup ends the path of the one that was reclaimed. It may be NULL. */
enum cache_state check_cache_state(const struct ranking *ranking,
				   const struct row *row, const char *cgroup,
				   unsigned int batch_count);

#endif /* CMD_CHECK_CACHES_H */
