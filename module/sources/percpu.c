// SPDX-License-Identifier: GPL-2.0
/*
 * The percpu allocator. Its hooks run in any context but an NMI; a free holds the
 * allocator's lock, so it is seen before the area can be reused.
 */
#include <linux/percpu.h>
#include <trace/events/percpu.h>

#include "compat/mm.h"
#include "sources/source.h"

#define TEST_BYTES 72

/* The self-test's latest allocation, whose key only the event gives. */
static unsigned long tested_key;

static void probe_alloc(COMPAT_PERCPU_ALLOC_PARAMETERS)
{
	struct memalloc_event event = {
		.key = MEMALLOC_KEY_PERCPU(base + offset),
		.size = size * num_possible_cpus(),
		.origin.hint = size,
	};

	if (memalloc_tracker_is_testing())
		tested_key = event.key;
	if (memalloc_tracker_wants(MEMALLOC_PERCPU))
		memalloc_tracker_allocated(MEMALLOC_PERCPU, &event);
}

static void probe_failure(void *data, bool reserved, bool atomic, size_t size,
			  size_t align)
{
	if (memalloc_tracker_wants(MEMALLOC_PERCPU))
		memalloc_tracker_failed(MEMALLOC_PERCPU);
}

static void probe_free(void *data, void *base, int offset,
		       void __percpu *cookie)
{
	memalloc_tracker_freed(MEMALLOC_KEY_PERCPU(base + offset), NULL);
}

static struct memalloc_tracepoint tracepoints[] = {
	MEMALLOC_TRACEPOINT(percpu_alloc_percpu, probe_alloc),
	MEMALLOC_TRACEPOINT(percpu_alloc_percpu_fail, probe_failure),
	MEMALLOC_TRACEPOINT(percpu_free_percpu, probe_free),
};

static int self_test(void)
{
	void __percpu *area = __alloc_percpu(TEST_BYTES, sizeof(long));
	bool right;

	if (!area)
		return -ENOMEM;
	right = memalloc_tracker_recorded(tested_key) ==
		TEST_BYTES * num_possible_cpus();
	free_percpu(area);
	return right && !memalloc_tracker_is_own(tested_key) ? 0 : -EPROTO;
}

const struct memalloc_source memalloc_percpu_source = {
	.tracepoints = tracepoints,
	.tracepoint_count = ARRAY_SIZE(tracepoints),
	.self_test = self_test,
};
