/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_CONTROL_LIFECYCLE_H
#define MEMALLOC_CONTROL_LIFECYCLE_H

#include "settings/settings.h"
#include "tracker/ledger.h"

enum memalloc_state {
	MEMALLOC_IDLE, /* No hooks and no tables. */
	MEMALLOC_TRACKING,
	MEMALLOC_STOPPED, /* Frees only. */
};

/* @ledger is NULL while idle. The lifecycle holds a reference to each. */
struct memalloc_lifecycle {
	enum memalloc_state state;
	struct memalloc_settings *settings;
	struct memalloc_ledger *ledger;
};

/* All of these run in process context under control_lock, and sleep. */
int memalloc_lifecycle_apply(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_settings *settings,
			     struct memalloc_error *error);
int memalloc_lifecycle_start(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_error *error);
void memalloc_lifecycle_stop(struct memalloc_lifecycle *lifecycle);
int memalloc_lifecycle_reset(struct memalloc_lifecycle *lifecycle,
			     struct memalloc_error *error);
void memalloc_lifecycle_end(struct memalloc_lifecycle *lifecycle);

#endif /* MEMALLOC_CONTROL_LIFECYCLE_H */
