// SPDX-License-Identifier: GPL-2.0-or-later
/* Drains the senders in turn, and sleeps between the rounds. */
#include "heap/collector.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

/* Blocks are dated as they are drained, so this is how late a date can be. */
#define IDLE_MS 20
/* The thread can wait on only one sender, so with two it looks often. */
#define BOTH_MS 1

struct collector *collector_new(const struct tracking *tracking)
{
	struct collector *collector = alloc_zeroed(1, sizeof(*collector));

	pthread_mutex_init(&collector->lock, NULL);
	pthread_mutex_init(&collector->turn, NULL);
	collector->start_ms = units_monotonic_ms();
	collector->heap.tracking = *tracking;
	collector->heap.wait_status = -1;
	accounts_init(&collector->heap.accounts);
	collector->heap.accounts.sample_bytes = tracking->sample_bytes;
	return collector;
}

static void ask_patience(struct collector *collector, bool is_slow)
{
	if (collector->preloaded)
		ring_ask_patience(&collector->preloaded->ring, is_slow);
}

/* The module is loaded only when some program needs it. */
static bool fall_back(const struct launch *launch, pid_t pid,
		      enum memalloc_heap_moment moment, void *data)
{
	struct collector *collector = data;

	if (collector->lacks_module || geteuid())
		return false;
	ask_patience(collector, true);
	if (!collector->probed) {
		log_set_quiet(true);
		collector->probed = probed_open(&collector->heap);
		log_set_quiet(false);
		collector->lacks_module = !collector->probed;
	}
	if (!collector->probed)
		return false;
	probed_prepare(collector->probed, launch);
	return !probed_follow(collector->probed, pid, moment) ||
	       errno == EEXIST;
}

int collector_open_ring(struct collector *collector)
{
	collector->preloaded =
		preloaded_open(&collector->heap, fall_back, collector);
	return collector->preloaded ? 0 : -1;
}

static void take_round(struct collector *collector, bool must_look)
{
	struct preloaded *preloaded = collector->preloaded;
	uint64_t now_ms = units_monotonic_ms();

	collector->heap.accounts.tick =
		(now_ms - collector->start_ms) / ACCOUNTS_TICK_MS;
	if (preloaded && (must_look || preloaded->has_waiters ||
			  now_ms >= collector->next_look_ms)) {
		preloaded_look_for_ends(preloaded);
		collector->next_look_ms = now_ms + IDLE_MS;
	}
	if (preloaded)
		preloaded_drain(preloaded);
	if (collector->probed)
		probed_drain(collector->probed);
	if (preloaded)
		preloaded_end_the_dead(preloaded);
}

static void lock(struct collector *collector)
{
	pthread_mutex_lock(&collector->turn);
	pthread_mutex_lock(&collector->lock);
	pthread_mutex_unlock(&collector->turn);
}

void collector_lock(struct collector *collector)
{
	lock(collector);
	ask_patience(collector, true);
	take_round(collector, true);
}

/* Planning the module's probes can take long at any time. */
void collector_unlock(struct collector *collector)
{
	ask_patience(collector, collector->probed);
	pthread_mutex_unlock(&collector->lock);
}

static void *collect(void *data)
{
	struct collector *collector = data;
	struct preloaded *preloaded = collector->preloaded;
	bool must_end = false, has_waiters;
	struct probed *probed;

	while (!must_end) {
		lock(collector);
		take_round(collector, false);
		must_end = collector->must_end;
		probed = collector->probed;
		has_waiters = preloaded && preloaded->has_waiters;
		collector_unlock(collector);
		if (must_end || has_waiters)
			continue;
		if (preloaded && !probed)
			ring_wait(&preloaded->ring, IDLE_MS);
		else if (probed)
			probed_wait(probed, preloaded ? BOTH_MS : IDLE_MS);
	}
	return NULL;
}

int collector_start(struct collector *collector)
{
	sigset_t all, before;
	int err;

	/* Signals belong to the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&collector->thread, NULL, collect, collector);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err)
		return log_error("cannot start a thread: %s", strerror(err));
	collector->is_running = true;
	return 0;
}

void collector_free(struct collector *collector)
{
	struct heap *heap = &collector->heap;

	if (collector->is_running) {
		lock(collector);
		collector->must_end = true;
		if (collector->preloaded)
			ring_wake(&collector->preloaded->ring);
		pthread_mutex_unlock(&collector->lock);
		pthread_join(collector->thread, NULL);
	}
	preloaded_close(collector->preloaded);
	probed_close(collector->probed);
	images_free(&heap->images);
	accounts_free(&heap->accounts);
	map_clear(&heap->last_starts);
	free(heap->running);
	free(collector);
}

static void add_pid(struct pids *pids, struct map *seen, pid_t pid)
{
	if (pid && map_get(seen, pid) == MAP_NONE)
		*ARRAY_APPEND(pids->items, pids->count) = pid;
	map_set(seen, pid, 0);
}

struct pids collector_pids(const struct collector *collector)
{
	const struct preloaded *preloaded = collector->preloaded;
	struct pids pids = {};
	struct map seen = {};

	for (size_t i = 0; i < collector->heap.running_count; i++)
		add_pid(&pids, &seen, collector->heap.running[i]->pid);
	for (size_t i = 0; preloaded && i < preloaded->member_count; i++)
		add_pid(&pids, &seen, preloaded->members[i]->pid);
	map_clear(&seen);
	return pids;
}
