// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the tracking of a heap by the best way, and looks after it. */
#include "heap/source.h"

#include <errno.h>
#include <malloc.h>
#include <paths.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "heap/reading.h"
#include "host/limits.h"
#include "host/process.h"
#include "host/ram.h"

#define TICK_MS 100
/* Of the RAM, as for the module's tables. */
#define DEFAULT_CAP_SHARE 20

static struct heap_source *to_heap(struct source *source)
{
	return (struct heap_source *)source;
}

/* Under the lock. The accounts always leave the host as much as they take. */
static void follow_host(struct heap_source *heap, uint64_t spare_bytes)
{
	struct heap *state = &heap->collector->heap;
	struct room *room = &state->accounts.room;
	uint64_t host_bytes = room->used_bytes / 2 + spare_bytes;

	heap->was_short |= room->has_refused &&
			   room->limit_bytes < heap->cap_bytes;
	room->has_refused = false;
	room->limit_bytes = MIN(heap->cap_bytes, host_bytes);
	if (room->used_bytes <= MAX(host_bytes, MIB))
		return;
	heap->was_short = true;
	for (size_t i = 0; i < state->running_count; i++)
		space_shrink(state->running[i]->space);
	malloc_trim(0);
}

/* Returns how many nodes the call tree has. */
static uint32_t glance(struct heap_source *heap)
{
	struct collector *collector = heap->collector;
	uint64_t spare_bytes = limits_update(), block_bytes, events = 0;
	struct pids running;
	uint32_t node_count;
	bool is_preloaded;

	collector_lock(collector);
	follow_host(heap, spare_bytes);
	running = collector_pids(collector);
	block_bytes = collector->heap.accounts.running_bytes;
	node_count = collector->heap.accounts.tree.count;
	is_preloaded = collector->preloaded;
	if (is_preloaded)
		preloaded_count_unseen_execs(collector->preloaded);
	if (collector->probed)
		events = collector->probed->event_count;
	collector_unlock(collector);
	if (events)
		cost_look(&heap->cost, &running, events);
	if (running.count == 1)
		footprint_measure(&heap->footprint, running.items[0],
				  (int64_t)block_bytes,
				  is_preloaded ? sizeof(struct shared) : 0);
	free(running.items);
	return node_count;
}

static int heap_read(struct source *source, struct profile *profile, bool ages)
{
	glance(to_heap(source));
	return reading_take(to_heap(source), profile, ages);
}

static int heap_stop(struct source *source)
{
	struct collector *collector = to_heap(source)->collector;

	collector_lock(collector);
	collector->heap.accounts.is_stopped = true;
	collector_unlock(collector);
	return 0;
}

static int heap_service(struct source *source)
{
	uint64_t ticks;

	if (read(source->fd, &ticks, sizeof(ticks)) < 0)
		return log_error("cannot read a timer: %m");
	stacks_prepare(to_heap(source)->stacks, glance(to_heap(source)));
	return 0;
}

/* A forked child is heard of only at its first allocation, but has the ring mapped. */
static struct pids heap_running(struct source *source)
{
	struct collector *collector = to_heap(source)->collector;
	struct pids running, users = {};

	if (collector->preloaded)
		users = ring_users(&collector->preloaded->ring);
	collector_lock(collector);
	running = collector_pids(collector);
	collector_unlock(collector);
	for (size_t i = 0, known = running.count; i < users.count; i++) {
		size_t j = 0;

		while (j < known && running.items[j] != users.items[i])
			j++;
		if (j == known)
			*ARRAY_APPEND(running.items, running.count) =
				users.items[i];
	}
	free(users.items);
	return running;
}

static void heap_close(struct source *source)
{
	struct heap_source *heap = to_heap(source);

	stacks_free(heap->stacks);
	collector_free(heap->collector);
	if (source->fd >= 0)
		close(source->fd);
	free(source->variables);
	free(heap);
}

static const struct source_ops heap_ops = {
	.read = heap_read,
	.stop = heap_stop,
	.service = heap_service,
	.running = heap_running,
	.close = heap_close,
};

static int refuse_start(pid_t pid)
{
	switch (errno) {
	case ESRCH:
		return log_error("pid %d does not exist", pid);
	case EINVAL:
		return log_error(
			"pid %d is a kernel thread and has no heap; add --kernel",
			pid);
	case EDEADLK:
		return log_error("pid %d is memalloc itself", pid);
	case EAGAIN:
		return log_error("pid %d was starting a program; try again",
				 pid);
	default:
		return log_error("cannot follow pid %d: %m", pid);
	}
}

/* A dynamic loader counts, since it will announce the allocator. */
static int check_something_is_probed(const struct heap *heap)
{
	const struct image *blind = NULL;

	for (uint32_t id = 1; id <= heap->images.count; id++) {
		const struct image *image = heap->images.items[id];

		if (image->has_probes)
			return 0;
		if (image->contents.blind_spot && !blind)
			blind = image;
	}
	if (blind)
		return log_error("cannot track the heap of %s: %s", blind->name,
				 blind->contents.blind_spot);
	/* If the command is bad, its exec will give the error. */
	if (heap->tracking.workload)
		return 0;
	return log_error("pid %d has no malloc that can be probed",
			 heap->tracking.pid);
}

/* One that is not yet followed may fork meanwhile, so look until none is new. */
static int follow_descendants(struct probed *probed, pid_t ancestor)
{
	bool found_new;
	int err = 0;

	do {
		struct pids pids = process_list_descendants(ancestor);

		found_new = false;
		for (size_t i = 0; !err && i < pids.count; i++) {
			if (!probed_follow(probed, pids.items[i],
					   MEMALLOC_HEAP_NOW))
				found_new = true;
			/* The module counts a loss for one that does not fit. */
			else if (errno != EEXIST && errno != ESRCH &&
				 errno != EINVAL && errno != ENOMEM)
				err = refuse_start(pids.items[i]);
		}
		free(pids.items);
	} while (found_new && !err);
	return err;
}

static int start_timer(struct source *source)
{
	const struct timespec tick = { .tv_nsec = TICK_MS * 1000000L };
	const struct itimerspec period = { tick, tick };

	source->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (source->fd < 0 || timerfd_settime(source->fd, 0, &period, NULL))
		return log_error("cannot start a timer: %m");
	return 0;
}

/* The @launch is NULL for a process that runs already. */
static int start_uprobes(struct heap_source *heap, const struct launch *launch)
{
	struct collector *collector = heap->collector;
	const struct tracking *tracking = &collector->heap.tracking;
	struct probed *probed = probed_open(&collector->heap);
	struct pids pids;

	collector->probed = probed;
	if (!probed)
		return -1;
	heap->cap_bytes = probed->cap_bytes;
	if (!launch)
		footprint_begin(&heap->footprint, tracking->pid);
	if (probed_follow(probed, tracking->pid,
			  launch ? MEMALLOC_HEAP_AT_EXEC : MEMALLOC_HEAP_NOW))
		return refuse_start(tracking->pid);
	if (launch)
		probed_prepare(probed, launch);
	else if (tracking->children &&
		 follow_descendants(probed, tracking->pid))
		return -1;
	probed_drain(probed);
	pids = collector_pids(collector);
	cost_look(&heap->cost, &pids, 0);
	free(pids.items);
	return check_something_is_probed(&collector->heap);
}

static int start_preloading(struct heap_source *heap, const char *library)
{
	struct collector *collector = heap->collector;
	const char *others = getenv(PRELOAD_LIST);
	char *value;

	if (collector_open_ring(collector))
		return -1;
	value = preloaded_expect(collector->preloaded,
				 collector->heap.tracking.pid);
	heap->source.variables = alloc_printf(
		PRELOAD_LIST "=%s%s%s%c" PRELOAD_VARIABLE "=%s%c", library,
		others ? ":" : "", others ?: "", 0, value, 0);
	free(value);
	return 0;
}

static int start_workload(struct heap_source *heap)
{
	struct heap *state = &heap->collector->heap;
	const char *command = state->tracking.workload[0];
	struct launch launch = launch_examine(&state->images,
					      state->tracking.pid, command,
					      getenv("PATH") ?: _PATH_DEFPATH);
	char *library = launch_find_library();
	int err;

	if (!launch.obstacle && !library)
		launch.obstacle =
			"memalloc's library is not where it can be loaded";
	if (!launch.obstacle &&
	    strstr(getenv(PRELOAD_LIST) ?: "", PRELOAD_SANITIZER))
		launch.obstacle = "it is given a sanitizer";
	if (launch.obstacle && geteuid())
		err = log_error(
			"cannot track the heap of %s without root: %s, so it needs uprobes; run the same command with sudo",
			command, launch.obstacle);
	else if (state->tracking.uprobes ||
		 (launch_needs_uprobes(&launch) && !geteuid()))
		err = start_uprobes(heap, &launch);
	else
		err = start_preloading(heap, library);
	free(library);
	return err;
}

struct source *heap_source_open(const struct tracking *tracking)
{
	struct heap_source *heap = alloc_zeroed(1, sizeof(*heap));

	heap->source = (struct source){ .ops = &heap_ops,
					.fd = -1,
					.wait_status = -1 };
	snprintf(heap->source.subject, sizeof(heap->source.subject), "pid %d",
		 tracking->pid);
	heap->collector = collector_new(tracking);
	heap->stacks = stacks_new(&heap->collector->heap);
	heap->cap_bytes = tracking->max_memory_bytes ?:
				  ram_bytes() / DEFAULT_CAP_SHARE;
	/* Each image stays open, twice once it is named. */
	limits_raise_files();
	if (!(tracking->workload ? start_workload(heap) :
				   start_uprobes(heap, NULL))) {
		follow_host(heap, limits_update());
		if (!start_timer(&heap->source) &&
		    !collector_start(heap->collector))
			return &heap->source;
	}
	heap_close(&heap->source);
	return NULL;
}
