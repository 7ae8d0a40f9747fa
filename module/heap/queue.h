/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_QUEUE_H
#define MEMALLOC_HEAP_QUEUE_H

#include <linux/atomic.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <memalloc/events.h>

#define HEAP_EVENT(name, ...)                                         \
	((struct memalloc_heap_event){ .kind = MEMALLOC_EVENT_##name, \
				       __VA_ARGS__ })

/**
 * struct heap_queue - the events that the reader has yet to deal with
 * @lock: guards @head and the events from there on
 * @head: how many have been added
 * @taken: how many the reader has copied; guarded by the session's lock
 * @done: how many it has dealt with; the same
 * @awaited: some thread waits until @done is this
 * @stalled_at: one more than the @done at which a wait ran out; nobody waits there again
 * @hung_up: the reader has gone
 * @changed: wakes both sides
 * @lost: by enum memalloc_heap_loss
 * @events: a ring
 */
struct heap_queue {
	raw_spinlock_t lock;
	u64 head;
	u64 taken;
	u64 done;
	u64 awaited;
	u64 stalled_at;
	bool hung_up;
	wait_queue_head_t changed;
	atomic64_t lost[MEMALLOC_HEAP_LOSSES];
	struct memalloc_heap_event events[MEMALLOC_HEAP_QUEUE_EVENTS];
};

static inline void heap_lose(struct heap_queue *queue,
			     enum memalloc_heap_loss loss)
{
	atomic64_inc(&queue->lost[loss]);
}

void memalloc_heap_queue_init(struct heap_queue *queue);
void memalloc_heap_queue_post(struct heap_queue *queue,
			      struct memalloc_heap_event event);
bool memalloc_heap_queue_send(struct heap_queue *queue,
			      struct memalloc_heap_event event);
void memalloc_heap_queue_await(struct heap_queue *queue);

int memalloc_heap_queue_wait(struct heap_queue *queue, unsigned int ms);
int memalloc_heap_queue_read(struct heap_queue *queue, void __user *argument);
void memalloc_heap_queue_done(struct heap_queue *queue);
void memalloc_heap_queue_hang_up(struct heap_queue *queue);

#endif /* MEMALLOC_HEAP_QUEUE_H */
