// SPDX-License-Identifier: GPL-2.0
/*
 * Hands events to the reader, and holds a target's thread back when that has to
 * catch up. The thread sleeps inside a breakpoint, so it sees no signal and no stop,
 * and a reader that dies or stalls cannot keep it there.
 */
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "heap/queue.h"

#define EVENTS MEMALLOC_HEAP_QUEUE_EVENTS
/* The rest is kept for those who cannot wait. */
#define SEND_LIMIT (EVENTS / 4 * 3)
#define WAKE_EVENTS (EVENTS / 4)

#define ROOM_PATIENCE HZ
/* Ample for the largest libraries, and well inside a suspend's patience. */
#define IMAGE_PATIENCE (10 * HZ)

/* Context: Any. The @queue must be zeroed. */
void memalloc_heap_queue_init(struct heap_queue *queue)
{
	raw_spin_lock_init(&queue->lock);
	init_waitqueue_head(&queue->changed);
}

/* Returns how many events then wait, or 0 if that would be more than @limit. */
static u64 add(struct heap_queue *queue, struct memalloc_heap_event event,
	       u64 limit)
{
	u64 count;

	raw_spin_lock(&queue->lock);
	/* Pairs with the release in memalloc_heap_queue_done(). */
	count = queue->head + 1 - smp_load_acquire(&queue->done);
	if (count <= limit) {
		queue->events[queue->head % EVENTS] = event;
		/* Pairs with the acquire in memalloc_heap_queue_read(). */
		smp_store_release(&queue->head, queue->head + 1);
	}
	raw_spin_unlock(&queue->lock);
	return count <= limit ? count : 0;
}

/* Context: Task. Neither sleeps nor wakes; an event that has no room is counted. */
void memalloc_heap_queue_post(struct heap_queue *queue,
			      struct memalloc_heap_event event)
{
	if (!add(queue, event, EVENTS))
		heap_lose(queue, MEMALLOC_HEAP_LOST_EVENTS);
}

static bool is_released(const struct heap_queue *queue, u64 done)
{
	return READ_ONCE(queue->done) != done ||
	       READ_ONCE(queue->stalled_at) == done + 1 ||
	       READ_ONCE(queue->hung_up);
}

/* False unless the reader gets past @done. It may be busy with another's image. */
static bool wait_for_progress(struct heap_queue *queue, u64 done)
{
	wake_up_all(&queue->changed);
	if (!wait_event_killable_timeout(
		    queue->changed, is_released(queue, done),
		    READ_ONCE(queue->awaited) > done ? IMAGE_PATIENCE :
						       ROOM_PATIENCE))
		WRITE_ONCE(queue->stalled_at, done + 1);
	return READ_ONCE(queue->done) != done;
}

/**
 * memalloc_heap_queue_send() - add an event, and wait for room if need be
 * @queue: the session's
 * @event: the event
 *
 * Context: A target's thread, with no lock held. May sleep.
 * Return: false if it was dropped, which is counted.
 */
bool memalloc_heap_queue_send(struct heap_queue *queue,
			      struct memalloc_heap_event event)
{
	u64 done, count;

	do {
		done = READ_ONCE(queue->done);
		count = add(queue, event, SEND_LIMIT);
	} while (!count && wait_for_progress(queue, done));
	if (unlikely(count == WAKE_EVENTS))
		wake_up_all(&queue->changed);
	if (unlikely(!count))
		heap_lose(queue, MEMALLOC_HEAP_LOST_EVENTS);
	return count;
}

/**
 * memalloc_heap_queue_await() - wait until all that has been added is dealt with
 * @queue: the session's
 *
 * Going on without that is counted as a loss.
 *
 * Context: A target's thread, with no lock held. Sleeps.
 */
void memalloc_heap_queue_await(struct heap_queue *queue)
{
	u64 head, done;

	raw_spin_lock(&queue->lock);
	head = queue->head;
	WRITE_ONCE(queue->awaited, head);
	raw_spin_unlock(&queue->lock);
	while ((done = READ_ONCE(queue->done)) < head) {
		if (wait_for_progress(queue, done))
			continue;
		if (READ_ONCE(queue->stalled_at) == done + 1)
			heap_lose(queue, MEMALLOC_HEAP_LOST_LATE);
		break;
	}
}

static bool needs_reader(const struct heap_queue *queue)
{
	u64 done = READ_ONCE(queue->done);

	return READ_ONCE(queue->awaited) > done ||
	       READ_ONCE(queue->head) - done >= WAKE_EVENTS;
}

/* Context: The reader. Sleeps. Serves MEMALLOC_HEAP_WAIT; 0 or -ERESTARTSYS. */
int memalloc_heap_queue_wait(struct heap_queue *queue, unsigned int ms)
{
	long left = wait_event_interruptible_timeout(
		queue->changed, needs_reader(queue), msecs_to_jiffies(ms));

	return min(left, 0L);
}

/* Context: The reader, under the session's lock. Serves MEMALLOC_HEAP_READ. */
int memalloc_heap_queue_read(struct heap_queue *queue, void __user *argument)
{
	struct memalloc_heap_event __user *events;
	struct memalloc_heap_read read;
	u64 first = queue->done % EVENTS, count, part;
	unsigned int i;

	if (copy_from_user(&read, argument, sizeof(read)))
		return -EFAULT;
	events = u64_to_user_ptr(read.events);
	/* Pairs with the release in add(). */
	count = smp_load_acquire(&queue->head) - queue->done;
	read.count = min(read.count, count);
	part = min(read.count, EVENTS - first);
	for (i = 0; i < MEMALLOC_HEAP_LOSSES; i++)
		read.lost[i] = atomic64_read(&queue->lost[i]);
	if (copy_to_user(events, queue->events + first,
			 part * sizeof(*events)) ||
	    copy_to_user(events + part, queue->events,
			 (read.count - part) * sizeof(*events)) ||
	    copy_to_user(argument, &read, sizeof(read)))
		return -EFAULT;
	queue->taken = queue->done + read.count;
	return 0;
}

/* Context: The reader, under the session's lock. Serves MEMALLOC_HEAP_DONE. */
void memalloc_heap_queue_done(struct heap_queue *queue)
{
	/* Pairs with the acquire in add(). */
	smp_store_release(&queue->done, queue->taken);
	wake_up_all(&queue->changed);
}

/* Context: Process. Ends every wait, now and from now on. */
void memalloc_heap_queue_hang_up(struct heap_queue *queue)
{
	WRITE_ONCE(queue->hung_up, true);
	wake_up_all(&queue->changed);
}
