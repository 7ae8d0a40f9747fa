/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_VIEWS_H
#define MEMALLOC_TABLES_VIEWS_H

#include <linux/wait.h>

#include "tables/sites.h"

/**
 * struct memalloc_views - the open views of one table of sites
 * @sweep_lock: held by a sweep, and to open a view
 * @open: the views, oldest first
 * @closed: woken when one closes. Its lock guards @open.
 */
struct memalloc_views {
	struct mutex sweep_lock; /* Held across grace periods. */
	struct list_head open;
	wait_queue_head_t closed;
};

/**
 * struct memalloc_view - the sites of one moment, with their stacks and labels
 * @views: where it is listed, or NULL while it is closed
 * @link: in that list
 * @end_id: its sites are those below this id. None of them is swept.
 * @count: how many they are
 */
struct memalloc_view {
	struct memalloc_views *views;
	struct list_head link;
	u64 end_id;
	u32 count;
};

void memalloc_views_init(struct memalloc_views *views);
u64 memalloc_views_begin_sweep(struct memalloc_views *views);
void memalloc_views_end_sweep(struct memalloc_views *views);
void memalloc_view_open(struct memalloc_view *view,
			struct memalloc_views *views,
			struct memalloc_sites *sites);
void memalloc_view_close(struct memalloc_view *view);

#endif /* MEMALLOC_TABLES_VIEWS_H */
