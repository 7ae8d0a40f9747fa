// SPDX-License-Identifier: GPL-2.0
/* Keeps what an open report prints from being swept, however long it is open. */
#include "tables/guard.h"
#include "tables/views.h"

/*
 * A sweep waits this long for open views to close. Otherwise reports that are read
 * back to back would keep it from ever freeing anything.
 */
#define VIEW_WAIT_JIFFIES HZ

void memalloc_views_init(struct memalloc_views *views)
{
	mutex_init(&views->sweep_lock);
	INIT_LIST_HEAD(&views->open);
	init_waitqueue_head(&views->closed);
}

static u64 pinned_below(struct memalloc_views *views)
{
	u64 end_id = 0;

	spin_lock_irq(&views->closed.lock);
	if (!list_empty(&views->open))
		end_id = list_last_entry(&views->open, struct memalloc_view,
					 link)
				 ->end_id;
	spin_unlock_irq(&views->closed.lock);
	return end_id;
}

/**
 * memalloc_views_begin_sweep() - keep new views out, and let open ones close
 * @views: the views
 *
 * Context: Process. Sleeps.
 * Return: The id below which sites must stay.
 */
u64 memalloc_views_begin_sweep(struct memalloc_views *views)
{
	mutex_lock(&views->sweep_lock);
	wait_event_idle_timeout(views->closed, !pinned_below(views),
				VIEW_WAIT_JIFFIES);
	return pinned_below(views);
}

void memalloc_views_end_sweep(struct memalloc_views *views)
{
	mutex_unlock(&views->sweep_lock);
}

/**
 * memalloc_view_open() - hold the sites that there are now
 * @view: a closed one
 * @views: those of @sites
 * @sites: the table
 *
 * Context: Process. Waits for a sweep in progress.
 */
void memalloc_view_open(struct memalloc_view *view,
			struct memalloc_views *views,
			struct memalloc_sites *sites)
{
	unsigned long flags;

	mutex_lock(&views->sweep_lock);
	flags = memalloc_guard_lock(&sites->lock);
	view->end_id = sites->next_id;
	view->count = sites->count;
	memalloc_guard_unlock(&sites->lock, flags);

	view->views = views;
	spin_lock_irq(&views->closed.lock);
	list_add_tail(&view->link, &views->open);
	spin_unlock_irq(&views->closed.lock);
	mutex_unlock(&views->sweep_lock);
}

/* Context: Process. Takes a closed view too. */
void memalloc_view_close(struct memalloc_view *view)
{
	struct memalloc_views *views = view->views;

	if (!views)
		return;
	spin_lock_irq(&views->closed.lock);
	list_del(&view->link);
	wake_up_locked(&views->closed);
	spin_unlock_irq(&views->closed.lock);
	view->views = NULL;
}
