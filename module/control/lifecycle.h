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

/* @ledger is NULL while idle. The engine holds a reference to each. */
struct memalloc_engine {
	enum memalloc_state state;
	struct memalloc_settings *settings;
	struct memalloc_ledger *ledger;
};

/* All of these run in process context under control_lock, and sleep. */
int memalloc_engine_apply(struct memalloc_engine *engine,
			  struct memalloc_settings *settings,
			  struct memalloc_error *error);
int memalloc_engine_start(struct memalloc_engine *engine,
			  struct memalloc_error *error);
void memalloc_engine_stop(struct memalloc_engine *engine);
int memalloc_engine_reset(struct memalloc_engine *engine,
			  struct memalloc_error *error);
void memalloc_engine_end(struct memalloc_engine *engine);

#endif /* MEMALLOC_CONTROL_LIFECYCLE_H */
