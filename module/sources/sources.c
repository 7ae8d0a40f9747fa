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

/*
 * The coverage at the time when the hooks were attached. Kprobes can be switched
 * off at any time after.
 */
static struct memalloc_coverage coverage;
static bool ftrace_was_off;

/* The hooks' counts of missed calls when the present ledger began. */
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
		return "another tracer or a live patch is using the function";
	case MEMALLOC_FTRACE_IS_OFF:
		return "function tracing was switched off (sysctl kernel.ftrace_enabled)";
	case MEMALLOC_KPROBES_ARE_OFF:
		return "kprobes were switched off (/sys/kernel/debug/kprobes/enabled)";
	case -EPROTO:
		return "a self-test found known allocations recorded wrongly";
	default:
		return "the kernel refused the probe";
	}
}

static void add_blind_spot(struct memalloc_coverage *to, int err,
			   const char *name, const char *effect)
{
	if (to->blind_count < MEMALLOC_BLIND_SPOTS_MAX)
		to->blind[to->blind_count++] =
			(struct memalloc_blind_spot){ name, explain(err),
						      effect };
}

/* Passes -ENOMEM on, since a retry may work. Any other error becomes a blind spot. */
static int note(int err, const char *name, const char *effect)
{
	if (!err || err == -ENOMEM)
		return err;
	ftrace_was_off |= err == MEMALLOC_FTRACE_IS_OFF;
	add_blind_spot(&coverage, err, name, effect);
	return 0;
}

static bool ftrace_failed(void)
{
	return ftrace_was_off || memalloc_switches_ftrace_off();
}

/* Returns why kprobes have not been firing, or zero if they have. */
static int why_kprobes_failed(void)
{
	if (!memalloc_switches_kprobes_off())
		return 0;
	if (ftrace_failed() && IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		return MEMALLOC_FTRACE_IS_OFF;
	return MEMALLOC_KPROBES_ARE_OFF;
}

/* The same for a hook that is attached. */
static int why_hook_failed(const struct memalloc_hook *hook)
{
	if (memalloc_hook_uses_kprobe(hook))
		return why_kprobes_failed();
	return memalloc_switches_ftrace_off() ? MEMALLOC_FTRACE_IS_OFF : 0;
}

/* If ftrace or kprobes are off, blame that for a failed self-test of function hooks. */
static int why_test_failed(const struct memalloc_source *source)
{
	if (!source->hooks)
		return -EPROTO;
	if (ftrace_failed())
		return MEMALLOC_FTRACE_IS_OFF;
	return why_kprobes_failed() ?: -EPROTO;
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
	struct memalloc_hook *const *hook = source->hooks;
	int err = hook ? memalloc_switches_watch() : 0;

	for (; !err && hook && *hook; hook++) {
		if ((*hook)->attached)
			continue;
		err = (*hook)->leave ? memalloc_return_attach(*hook) :
				       memalloc_entry_attach(*hook);
		err = note(err, (*hook)->names[0], (*hook)->if_missing);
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
		if (err == -EPROTO)
			err = why_test_failed(source);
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

	memalloc_collector_find_entries();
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
	memalloc_entry_detach_all();
	memalloc_return_release();
	memalloc_switches_unwatch();
	memalloc_tracepoint_quiesce();
	ftrace_was_off = false;
	memset(&coverage, 0, sizeof(coverage));
	memalloc_sources_forget_misses();
}

/* Context: Process. Skipped calls are counted from here on. */
void memalloc_sources_forget_misses(void)
{
	memalloc_switches_forget();
	old_missed_calls = memalloc_return_missed();
	old_missed_frees = memalloc_entry_missed(false);
}

static void add_silent_hooks(struct memalloc_coverage *to,
			     enum memalloc_allocator allocator)
{
	struct memalloc_hook *const *hook = sources[allocator]->hooks;
	int stopped;

	for (; hook && *hook; hook++) {
		stopped = (*hook)->attached ? why_hook_failed(*hook) : 0;
		if (stopped)
			add_blind_spot(to, stopped, (*hook)->names[0],
				       (*hook)->if_missing);
		if ((*hook)->frees && (stopped || !(*hook)->attached))
			to->unseen_frees |= BIT(allocator);
	}
}

/* Context: Process. The result is good until the next call here. */
const struct memalloc_coverage *memalloc_sources_coverage(void)
{
	static struct memalloc_coverage now;
	enum memalloc_allocator allocator;

	now = coverage;
	now.missed_calls = memalloc_return_missed() - old_missed_calls;
	now.missed_frees = memalloc_entry_missed(false) - old_missed_frees;
	for (allocator = 0; allocator < MEMALLOC_ALLOCATORS; allocator++) {
		if (now.working & BIT(allocator))
			add_silent_hooks(&now, allocator);
	}
	return &now;
}
