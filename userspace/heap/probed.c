// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the module's events, and loads a plan for each image that they name. */
#include "heap/probed.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "heap/decode.h"
#include "kernel/loader.h"

static int open_file(void)
{
	int fd = open(MEMALLOC_PROC_DIR "/" MEMALLOC_HEAP_FILE,
		      O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == EOPNOTSUPP)
		return log_error(
			"this kernel has no uprobes (CONFIG_UPROBES), so it can track only the heap of a dynamic program that memalloc launches; --kernel still works");
	/* The loader knows the other reasons. */
	return fd < 0 ? loader_open(MEMALLOC_HEAP_FILE, O_RDONLY) : fd;
}

struct probed *probed_open(struct heap *heap)
{
	const struct tracking *tracking = &heap->tracking;
	struct memalloc_heap_start start = {
		.version = MEMALLOC_HEAP_VERSION,
		.sample_bytes = tracking->sample_bytes,
		.min_size = tracking->min_size,
		.max_size = tracking->max_size ?: UINT64_MAX,
		.max_memory_bytes = tracking->max_memory_bytes,
	};
	const char *obstacle;
	struct probed *probed;

	if (loader_acquire())
		return NULL;
	probed = alloc_zeroed(1, sizeof(*probed));
	probed->heap = heap;
	probed->fd = open_file();
	obstacle = decode_prepare();
	if (obstacle) {
		log_error("cannot place uprobes: %s", obstacle);
	} else if (probed->fd >= 0 &&
		   ioctl(probed->fd, MEMALLOC_HEAP_START, &start)) {
		log_error("cannot start to track a heap: %m");
	} else if (probed->fd >= 0) {
		probed->cap_bytes = start.max_memory_bytes;
		return probed;
	}
	probed_close(probed);
	return NULL;
}

void probed_close(struct probed *probed)
{
	if (!probed)
		return;
	if (probed->fd >= 0)
		close(probed->fd);
	loader_release();
	for (size_t i = 0; i < MEMALLOC_HEAP_PROCESSES; i++) {
		tracked_free(probed->heap, probed->processes[i]);
		free(probed->texts[i].bytes);
	}
	free(probed);
}

int probed_follow(struct probed *probed, pid_t pid,
		  enum memalloc_heap_moment moment)
{
	return ioctl(probed->fd, MEMALLOC_HEAP_FOLLOW,
		     &(struct memalloc_heap_follow){ pid, moment });
}

static int send_plan(int fd, uint32_t id, const struct plan *plan)
{
	struct memalloc_heap_load load = {
		.image = id,
		.row_count = plan->table.row_count,
		.rule_count = plan->table.rule_count,
		.probe_count = plan->probe_count,
		.rows = (uintptr_t)plan->table.rows,
		.rules = (uintptr_t)plan->table.rules,
		.probes = (uintptr_t)plan->probes,
	};

	return ioctl(fd, MEMALLOC_HEAP_LOAD, &load);
}

static void plan_image(struct probed *probed, uint32_t id, struct image *image)
{
	struct contents contents = {};
	struct plan plan = {};

	if (image->fd < 0)
		contents_add_blind_spot(&contents, "a file",
					"cannot be opened");
	else
		plan_make(&plan, &contents, image->fd);
	if (!send_plan(probed->fd, id, &plan))
		image->has_probes = plan.probe_count;
	else if (errno == ESTALE)
		contents_add_blind_spot(&contents, "it",
					"was overwritten during the tracking");
	else
		contents_add_blind_spot(
			&contents,
			"the kernel refused its probes:", strerror(errno));
	log_debug("%s: %zu unwind rows, %zu rules, %zu probes", image->name,
		  plan.table.row_count, plan.table.rule_count,
		  plan.probe_count);
	free(image->contents.blind_spot);
	free(image->entries);
	image->contents = contents;
	image->is_read = true;
	image->probed_id = id;
	image->entries = plan.entries;
	image->entry_count = plan.entry_count;
	plan.entries = NULL;
	plan_free(&plan);
}

/* The module learns an image's base only once some stack has passed through it. */
static struct image *open_image(struct probed *probed, uint32_t id)
{
	struct memalloc_heap_image opened = { id };
	struct image **image = &probed->images[id];

	if (ioctl(probed->fd, MEMALLOC_HEAP_OPEN, &opened))
		return NULL;
	if (*image) {
		close(opened.fd);
	} else {
		*image = images_add(&probed->heap->images,
				    opened.fd < 0 ? -1 : opened.fd);
		if (*image)
			plan_image(probed, id, *image);
	}
	if (*image && !(*image)->base)
		(*image)->base = opened.base;
	return *image;
}

static void offer(struct probed *probed, const struct image *image)
{
	int id = image ? ioctl(probed->fd, MEMALLOC_HEAP_OFFER, image->fd) : 0;

	if (id < 0)
		log_debug("the module did not take a program: %m");
	else if (id && !probed->images[id])
		open_image(probed, id);
}

void probed_prepare(struct probed *probed, const struct launch *launch)
{
	offer(probed, launch->program);
	offer(probed, launch->loader);
}

static void start_process(struct probed *probed,
			  struct memalloc_heap_event event)
{
	struct process **slot = &probed->processes[event.process];
	struct process *before = *slot;
	pid_t pid = (pid_t)event.address;

	*slot = tracked_start(
		probed->heap, pid,
		event.stack & MEMALLOC_EVENT_SHARES ?
			probed->processes[event.size % MEMALLOC_HEAP_PROCESSES] :
			NULL);
	tracked_free(probed->heap, before);
	/* For a process that is followed already, this only looks at its files. */
	if (event.stack & MEMALLOC_EVENT_UNPROBED)
		probed_follow(probed, pid, MEMALLOC_HEAP_NOW);
}

static void prepare_exec(struct probed *probed,
			 struct memalloc_heap_event event)
{
	struct text *path = &probed->texts[event.process];
	struct launch launch;

	if (!path->bytes)
		return;
	launch = launch_examine(&probed->heap->images, (pid_t)event.address,
				path->bytes, NULL);
	probed_prepare(probed, &launch);
	text_clear(path);
}

static void add_frame(struct probed *probed, struct process *process,
		      struct memalloc_heap_event event)
{
	uint32_t id = event.size & MEMALLOC_HEAP_IMAGES_MAX;
	const struct image *image = probed->images[id];

	if (id && !(image && image->base))
		image = open_image(probed, id);
	tracked_add_frame(probed->heap, process, event, image, event.address);
}

static void apply(struct probed *probed, struct memalloc_heap_event event)
{
	struct process *process = probed->processes[event.process];
	struct heap *heap = probed->heap;

	if (event.kind == MEMALLOC_EVENT_STARTED) {
		start_process(probed, event);
	} else if (event.kind == MEMALLOC_EVENT_CODE) {
		if (!probed->images[event.address])
			open_image(probed, event.address);
	} else if (!process || !process->space) {
		accounts_lose(&heap->accounts, MEMALLOC_HEAP_LOST_CALLS, 0);
	} else if (event.kind <= MEMALLOC_EVENT_UNDO) {
		heap->was_trapped |= event.kind == MEMALLOC_EVENT_ALLOC;
		tracked_apply(process, event);
	} else if (event.kind == MEMALLOC_EVENT_STACK) {
		tracked_begin_stack(heap, process, event);
	} else if (event.kind == MEMALLOC_EVENT_FRAME) {
		add_frame(probed, process, event);
	} else if (event.kind == MEMALLOC_EVENT_TEXT) {
		text_add(&probed->texts[event.process], event);
	} else if (event.kind == MEMALLOC_EVENT_EXEC) {
		prepare_exec(probed, event);
	} else if (event.kind == MEMALLOC_EVENT_EXIT) {
		process->status = (int)event.address;
		tracked_free(heap, process);
		probed->processes[event.process] = NULL;
	}
}

void probed_drain(struct probed *probed)
{
	static struct memalloc_heap_event events[MEMALLOC_HEAP_QUEUE_EVENTS];
	struct memalloc_heap_read *read = &probed->last_read;

	read->events = (uintptr_t)events;
	read->count = ARRAY_SIZE(events);
	if (ioctl(probed->fd, MEMALLOC_HEAP_READ, read)) {
		accounts_lose(&probed->heap->accounts, MEMALLOC_HEAP_LOST_CALLS,
			      0);
		return;
	}
	probed->event_count += read->count;
	for (size_t i = 0; i < read->count; i++)
		apply(probed, events[i]);
	ioctl(probed->fd, MEMALLOC_HEAP_DONE);
}

void probed_wait(const struct probed *probed, unsigned int ms)
{
	ioctl(probed->fd, MEMALLOC_HEAP_WAIT, ms);
}
