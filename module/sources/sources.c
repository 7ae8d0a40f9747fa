// SPDX-License-Identifier: GPL-2.0
/* Attaches each allocator's hooks, tests them, and lists what stays unseen. */
#include "sources/source.h"
#include "sources/sources.h"

static const struct memalloc_source *const sources[MEMALLOC_ALLOCATORS] = {
	[MEMALLOC_SLAB] = &memalloc_slab_source,
	[MEMALLOC_PAGE] = &memalloc_page_source,
	[MEMALLOC_VMALLOC] = &memalloc_vmalloc_source,
	[MEMALLOC_PERCPU] = &memalloc_percpu_source,
};

static struct memalloc_coverage coverage;

/* The hooks' own counts, when the present ledger began. */
static unsigned long old_missed_calls, old_missed_frees;

static const char *explain(int err)
{
	switch (err) {
	case -EOPNOTSUPP:
		return "this kernel is built without the probes that it needs";
	case -ENOENT:
	case -EINVAL:
		return "this kernel has no such event or traceable function";
	case -EBUSY:
		return "tracing is switched off, or another user has the function";
	case -EPROTO:
		return "known allocations did not read back right";
	default:
		return "the kernel refused the probe";
	}
}

/* Returns -ENOMEM, which a retry may cure. Anything else is a blind spot. */
static int note(int err, const char *name, const char *effect)
{
	if (!err || err == -ENOMEM)
		return err;
	if (coverage.blind_count < MEMALLOC_BLIND_SPOTS_MAX)
		coverage.blind[coverage.blind_count++] =
			(struct memalloc_blind_spot){ name, explain(err),
						      effect };
	return 0;
}

static int attach_tracepoints(const struct memalloc_source *source)
{
	struct memalloc_tracepoint *hook = source->tracepoints;
	int err = 0;

	for (; !err && hook != source->tracepoints + source->tracepoint_count;
	     hook++) {
		if (!hook->attached)
			err = memalloc_tracepoint_attach(hook, NULL);
		if (hook->attached)
			memalloc_collector_hide(
				memalloc_tracepoint_caller(hook));
	}
	return err;
}

static int attach_functions(const struct memalloc_source *source)
{
	struct memalloc_entry_hook *const *entry = source->entries;
	struct memalloc_return_hook *const *leave = source->returns;
	int err = 0;

	for (; !err && entry && *entry; entry++) {
		if (!(*entry)->attached)
			err = note(memalloc_entry_attach(*entry),
				   (*entry)->names[0], (*entry)->purpose);
	}
	for (; !err && leave && *leave; leave++) {
		if (!(*leave)->attached)
			err = note(memalloc_return_attach(*leave),
				   (*leave)->names[0], (*leave)->purpose);
	}
	return err;
}

static int attach(enum memalloc_allocator allocator)
{
	const struct memalloc_source *source = sources[allocator];
	int err = source->prepare ? source->prepare() : 0;

	if (!err)
		err = attach_tracepoints(source);
	if (!err)
		err = attach_functions(source);
	if (!err) {
		WRITE_ONCE(memalloc_tracker.tester, current);
		err = source->self_test();
		WRITE_ONCE(memalloc_tracker.tester, NULL);
	}
	if (!err)
		coverage.working |= BIT(allocator);
	if (err != -ENOMEM)
		coverage.tried |= BIT(allocator);
	return note(err, memalloc_allocator_name(allocator),
		    "this allocator is not tracked");
}

/**
 * memalloc_sources_attach() - hook more allocators
 * @allocators: a bit for each; those already hooked stay so, to see their frees
 *
 * The tracker must have a ledger, and must not be recording the new ones yet.
 *
 * Context: Process. Sleeps.
 * Return: 0, even if there are blind spots; or -ENOMEM.
 */
int memalloc_sources_attach(unsigned int allocators)
{
	enum memalloc_allocator allocator;
	int err = 0;

	memalloc_collector_find_softirq();
	for (allocator = 0; !err && allocator < MEMALLOC_ALLOCATORS;
	     allocator++) {
		if (allocators & ~coverage.tried & BIT(allocator))
			err = attach(allocator);
	}
	return err;
}

/**
 * memalloc_sources_detach() - take off every hook, and wait until none runs
 *
 * Context: Process. Sleeps.
 */
void memalloc_sources_detach(void)
{
	size_t allocator, i;

	for (allocator = 0; allocator < MEMALLOC_ALLOCATORS; allocator++) {
		for (i = 0; i < sources[allocator]->tracepoint_count; i++)
			memalloc_tracepoint_detach(
				&sources[allocator]->tracepoints[i]);
	}
	memalloc_return_detach_all();
	memalloc_entry_detach_all();
	memalloc_tracepoint_quiesce();
	memset(&coverage, 0, sizeof(coverage));
	memalloc_sources_forget_misses();
}

/* Context: Process. Skipped calls are counted from here on. */
void memalloc_sources_forget_misses(void)
{
	old_missed_calls = memalloc_return_missed();
	old_missed_frees = memalloc_entry_missed();
}

/* Context: Process. The result is good until the next call here. */
const struct memalloc_coverage *memalloc_sources_coverage(void)
{
	coverage.missed_calls = memalloc_return_missed() - old_missed_calls;
	coverage.missed_frees = memalloc_entry_missed() - old_missed_frees;
	return &coverage;
}
