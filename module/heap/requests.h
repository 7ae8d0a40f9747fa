/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_REQUESTS_H
#define MEMALLOC_HEAP_REQUESTS_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/wait.h>

#include "base/budget.h"
#include "heap/losses.h"

/* Either an image to load, or the path that a thread is about to exec. */
struct heap_request {
	struct list_head link;
	u32 image;
	struct pid *thread;
	size_t path_bytes;
	char path[];
};

/**
 * struct heap_requests - what the module has asked of the reader
 * @lock: guards writes to the rest
 * @queue: requests not yet taken
 * @busy: something has been asked since the reader was last idle
 * @idle_turns: how often the reader has run out of requests
 * @stalled: a wait timed out, so nobody waits until the reader is back
 * @hung_up: it will not be back
 * @changed: wakes both sides
 * @losses: the session's
 * @budget: the session's
 */
struct heap_requests {
	struct mutex lock; /* guards the queue and its flags */
	struct list_head queue;
	bool busy;
	unsigned long idle_turns;
	bool stalled;
	bool hung_up;
	wait_queue_head_t changed;
	struct heap_losses *losses;
	struct memalloc_budget *budget;
};

void memalloc_heap_requests_init(struct heap_requests *requests,
				 struct heap_losses *losses,
				 struct memalloc_budget *budget);
void memalloc_heap_requests_destroy(struct heap_requests *requests);

bool memalloc_heap_requests_ask(struct heap_requests *requests, u32 image,
				const char *path);
void memalloc_heap_requests_await(struct heap_requests *requests);

int memalloc_heap_requests_wait(struct heap_requests *requests);
struct heap_request *
memalloc_heap_requests_take(struct heap_requests *requests);
void memalloc_heap_requests_free(struct heap_requests *requests,
				 struct heap_request *request);
void memalloc_heap_requests_hang_up(struct heap_requests *requests);

#endif /* MEMALLOC_HEAP_REQUESTS_H */
