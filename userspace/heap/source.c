// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a heap session, and looks after it. */
#include "heap/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "heap/cost.h"
#include "heap/decode.h"
#include "heap/reading.h"
#include "host/family.h"
#include "host/limits.h"
#include "kernel/loader.h"

#define TICK_MS 100
#define COST_PERIOD_MS 1000

static struct heap_source *to_heap(struct source *source)
{
	return (struct heap_source *)source;
}

static int heap_read(struct source *source, struct profile *profile, bool ages)
{
	return reading_take(to_heap(source), profile, ages);
}

static int heap_stop(struct source *source)
{
	if (ioctl(to_heap(source)->fd, MEMALLOC_HEAP_STOP))
		return log_error("cannot stop tracking the heap: %m");
	return 0;
}

static int heap_service(struct source *source)
{
	struct heap_source *heap = to_heap(source);
	struct memalloc_heap_cost before = heap->cost;
	uint64_t ticks;

	if (read(source->fd, &ticks, sizeof(ticks)) < 0)
		return log_error("cannot read a timer: %m");
	heap->ticks += ticks;
	/* One warning is enough. */
	if (!heap->has_warned && heap->ticks * TICK_MS >= COST_PERIOD_MS) {
		if (ioctl(heap->fd, MEMALLOC_HEAP_COST, &heap->cost))
			return log_error(
				"cannot read the cost of the tracking: %m");
		heap->has_warned =
			cost_warn(&before, &heap->cost, heap->ticks * TICK_MS);
		heap->ticks = 0;
	}
	return reading_glance(heap);
}

static struct pids heap_running(struct source *source)
{
	return reading_pids(to_heap(source));
}

static void heap_close(struct source *source)
{
	struct heap_source *heap = to_heap(source);

	stacks_free(heap->stacks);
	server_close(&heap->server);
	if (heap->fd >= 0)
		close(heap->fd);
	if (source->fd >= 0)
		close(source->fd);
	loader_release();
	free(heap->rows);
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
static int check_something_is_probed(struct heap_source *heap)
{
	const struct image *blind = NULL;

	for (uint32_t id = 0; id < server_image_count(&heap->server); id++) {
		const struct image *image = server_image(&heap->server, id);

		if (image && image->has_probes)
			return 0;
		if (image && image->blind_spot && !blind)
			blind = image;
	}
	if (blind)
		return log_error("cannot track the heap of %s: %s", blind->name,
				 blind->blind_spot);
	/* If the command is bad, its exec will give the error. */
	if (heap->tracking.workload)
		return 0;
	return log_error("pid %d has no malloc that can be probed",
			 heap->tracking.pid);
}

/* One that is not yet followed may fork meanwhile, so look until none is new. */
static int follow_descendants(struct heap_source *heap)
{
	bool found_new;
	int err = 0;

	do {
		struct pids pids = family_descendants(heap->tracking.pid);

		found_new = false;
		for (size_t i = 0; !err && i < pids.count; i++) {
			if (!ioctl(heap->fd, MEMALLOC_HEAP_FOLLOW,
				   pids.items[i]))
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

static int start(struct heap_source *heap)
{
	const struct tracking *tracking = &heap->tracking;
	struct memalloc_heap_start options = {
		.version = MEMALLOC_HEAP_VERSION,
		.pid = tracking->pid,
		.max_memory_mb = MIN(howmany(tracking->max_memory_bytes, MIB),
				     UINT32_MAX),
		.min_size = tracking->min_size,
		.max_size = tracking->max_size ?: UINT64_MAX,
	};

	if (tracking->workload)
		options.flags = MEMALLOC_HEAP_AT_EXEC |
				MEMALLOC_HEAP_KEEP_EXITED;
	else
		footprint_begin(&heap->footprint, tracking->pid);
	if (tracking->drops_brief)
		options.flags |= MEMALLOC_HEAP_DROP_BRIEF;
	if (ioctl(heap->fd, MEMALLOC_HEAP_SAMPLE, tracking->sample_bytes))
		return log_error("cannot set the heap's sampling: %m");
	if (ioctl(heap->fd, MEMALLOC_HEAP_START, &options))
		return refuse_start(tracking->pid);
	if (tracking->workload)
		server_offer_command(&heap->server, tracking->pid,
				     tracking->workload[0]);
	else if (tracking->children && follow_descendants(heap))
		return -1;
	if (server_serve_pending(&heap->server) ||
	    check_something_is_probed(heap))
		return -1;
	return start_timer(&heap->source) ?: server_start(&heap->server);
}

static int open_file(struct heap_source *heap)
{
	heap->fd = open(MEMALLOC_PROC_DIR "/" MEMALLOC_HEAP_FILE,
			O_RDONLY | O_CLOEXEC);
	if (heap->fd < 0 && errno == EOPNOTSUPP)
		return log_error(
			"this kernel has no uprobes (CONFIG_UPROBES), so it cannot track a heap; --kernel still works");
	/* The loader knows the other reasons. */
	if (heap->fd < 0)
		heap->fd = loader_open(MEMALLOC_HEAP_FILE, O_RDONLY);
	heap->server.fd = heap->fd;
	return heap->fd < 0 ? -1 : 0;
}

struct source *heap_source_open(const struct tracking *tracking)
{
	const char *obstacle = decode_prepare();
	struct heap_source *heap;

	if (obstacle) {
		log_error("cannot track a heap: %s", obstacle);
		return NULL;
	}
	if (loader_acquire())
		return NULL;
	heap = alloc_zeroed(1, sizeof(*heap));
	heap->source = (struct source){ .ops = &heap_ops,
					.fd = -1,
					.wait_status = -1 };
	snprintf(heap->source.subject, sizeof(heap->source.subject), "pid %d",
		 tracking->pid);
	heap->tracking = *tracking;
	heap->fd = -1;
	server_init(&heap->server, -1);
	heap->stacks = stacks_new(&heap->server, tracking->wrappers);
	heap->server.preloads = tracking->is_preloaded;
	/* Each image stays open, twice once it is named. */
	limits_raise_files();
	if (open_file(heap) || start(heap)) {
		heap_close(&heap->source);
		return NULL;
	}
	return &heap->source;
}
