/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Feeds a heap's accounts from the library, the module or both. Targets wait for this,
 * so it has a thread of its own, which no slow report can hold up.
 */
#ifndef HEAP_COLLECTOR_H
#define HEAP_COLLECTOR_H

#include "heap/preloaded.h"
#include "heap/probed.h"

struct collector {
	/* Guards all below. Whoever waits for it holds @turn, so that the thread yields. */
	pthread_mutex_t lock, turn;
	pthread_t thread;
	bool is_running, must_end;
	/* Either may be NULL. */
	struct preloaded *preloaded;
	struct probed *probed;
	/* The module was wanted for a descendant, and could not be had. */
	bool lacks_module;
	uint64_t start_ms, next_look_ms;
	struct heap heap;
};

struct collector *collector_new(const struct tracking *tracking);
void collector_free(struct collector *collector);

/* Give it its ring, so that the workload can have the library. */
int collector_open_ring(struct collector *collector);

int collector_start(struct collector *collector);

/* Take the lock, and apply all that has happened up to now. */
void collector_lock(struct collector *collector);
void collector_unlock(struct collector *collector);

/* Under the lock: the tracked processes that still run. The caller frees the array. */
struct pids collector_pids(const struct collector *collector);

#endif /* HEAP_COLLECTOR_H */
