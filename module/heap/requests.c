// SPDX-License-Identifier: GPL-2.0
/*
 * Queues work for the reader, and holds a target's thread back until it is
 * done. The thread sleeps inside a breakpoint, so it sees no signal and no
 * stop, and a reader that dies or stalls cannot keep it there.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include "heap/requests.h"

/* Ample for the largest libraries, and well inside a suspend's patience. */
#define PATIENCE (10 * HZ)

void memalloc_heap_requests_init(struct heap_requests *requests,
				 struct heap_losses *losses,
				 struct memalloc_budget *budget)
{
	mutex_init(&requests->lock);
	INIT_LIST_HEAD(&requests->queue);
	init_waitqueue_head(&requests->changed);
	requests->losses = losses;
	requests->budget = budget;
}

void memalloc_heap_requests_free(struct heap_requests *requests,
				 struct heap_request *request)
{
	put_pid(request->thread);
	memalloc_budget_free(requests->budget, request,
			     sizeof(*request) + request->path_bytes);
}

void memalloc_heap_requests_destroy(struct heap_requests *requests)
{
	struct heap_request *request, *next;

	list_for_each_entry_safe(request, next, &requests->queue, link)
		memalloc_heap_requests_free(requests, request);
}

/**
 * memalloc_heap_requests_ask() - queue a request
 * @requests: the session's queue
 * @image: the image to load, or 0
 * @path: what the current thread is about to exec, or ""
 *
 * Context: Process. May sleep.
 * Return: false if there is no room.
 */
bool memalloc_heap_requests_ask(struct heap_requests *requests, u32 image,
				const char *path)
{
	size_t path_bytes = strlen(path) + 1;
	struct heap_request *request;

	request = memalloc_budget_alloc_reserved(requests->budget,
						 sizeof(*request) + path_bytes);
	if (!request)
		return false;
	request->image = image;
	request->thread = get_pid(task_pid(current));
	request->path_bytes = path_bytes;
	memcpy(request->path, path, path_bytes);

	mutex_lock(&requests->lock);
	list_add_tail(&request->link, &requests->queue);
	WRITE_ONCE(requests->busy, true);
	mutex_unlock(&requests->lock);
	wake_up_all(&requests->changed);
	return true;
}

static bool is_released(const struct heap_requests *requests,
			unsigned long turn)
{
	return READ_ONCE(requests->idle_turns) != turn ||
	       READ_ONCE(requests->stalled) || READ_ONCE(requests->hung_up);
}

/**
 * memalloc_heap_requests_await() - wait until all that was asked is done
 * @requests: the session's queue
 *
 * Going on without an answer is counted as a loss.
 *
 * Context: A target's thread, with no lock held. Sleeps.
 */
void memalloc_heap_requests_await(struct heap_requests *requests)
{
	unsigned long turn;
	long left;
	bool busy;

	mutex_lock(&requests->lock);
	busy = requests->busy;
	turn = requests->idle_turns;
	mutex_unlock(&requests->lock);
	if (!busy)
		return;

	left = wait_event_killable_timeout(
		requests->changed, is_released(requests, turn), PATIENCE);

	mutex_lock(&requests->lock);
	if (left >= 0 && requests->idle_turns == turn) {
		WRITE_ONCE(requests->stalled, true);
		heap_lose(requests->losses, MEMALLOC_HEAP_LOST_LATE, 0);
	}
	mutex_unlock(&requests->lock);
}

/**
 * memalloc_heap_requests_wait() - wait until there is something to do
 * @requests: the session's queue
 *
 * Context: The reader. Sleeps.
 * Return: 0; -ESHUTDOWN once it has hung up; -ERESTARTSYS.
 */
int memalloc_heap_requests_wait(struct heap_requests *requests)
{
	int err = wait_event_interruptible(
		requests->changed,
		READ_ONCE(requests->busy) || READ_ONCE(requests->hung_up));

	return READ_ONCE(requests->hung_up) ? -ESHUTDOWN : err;
}

/**
 * memalloc_heap_requests_take() - take the oldest request
 * @requests: the session's queue
 *
 * Context: The reader, which has served the last one. May sleep.
 * Return: A request to free; or NULL, and then the waiting threads go on.
 */
struct heap_request *memalloc_heap_requests_take(struct heap_requests *requests)
{
	struct heap_request *request;

	mutex_lock(&requests->lock);
	request = list_first_entry_or_null(&requests->queue,
					   struct heap_request, link);
	if (request) {
		list_del(&request->link);
	} else {
		WRITE_ONCE(requests->busy, false);
		WRITE_ONCE(requests->stalled, false);
		WRITE_ONCE(requests->idle_turns, requests->idle_turns + 1);
	}
	mutex_unlock(&requests->lock);
	if (!request)
		wake_up_all(&requests->changed);
	return request;
}

/**
 * memalloc_heap_requests_hang_up() - end every wait, now and from now on
 * @requests: the session's queue
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_requests_hang_up(struct heap_requests *requests)
{
	mutex_lock(&requests->lock);
	WRITE_ONCE(requests->hung_up, true);
	mutex_unlock(&requests->lock);
	wake_up_all(&requests->changed);
}
