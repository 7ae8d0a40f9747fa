// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which frames make up a stack, the same way for every unwinder: no frames
 * of memalloc or the tracing code, and none of the code that an interrupt landed
 * on.
 */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/timer.h>

#include "base/symbol.h"
#include "compat/stacktrace.h"
#include "unwind/collector.h"

#define HIDDEN_MAX 16

struct text_range {
	unsigned long start;
	unsigned long size;
};

/* Set while hooks are being attached, which their owner serializes. */
static struct text_range hidden[HIDDEN_MAX];
static struct text_range softirq_loop, interrupt_entries;

static bool within(const struct text_range *range, unsigned long address)
{
	return address - READ_ONCE(range->start) < READ_ONCE(range->size);
}

/**
 * memalloc_collector_hide() - leave a function off the top of every stack
 * @function: one that calls a tracepoint's probes, or NULL
 *
 * Context: Process. May sleep.
 */
void memalloc_collector_hide(const void *function)
{
	unsigned long start = (unsigned long)function;
	struct memalloc_symbol symbol;
	unsigned int i = 0;

	while (i < HIDDEN_MAX && hidden[i].size && hidden[i].start != start)
		i++;
	if (!start || i == HIDDEN_MAX || hidden[i].size)
		return;
	memalloc_symbol_lookup(start, &symbol);
	WRITE_ONCE(hidden[i].start, start);
	WRITE_ONCE(hidden[i].size, symbol.size);
}

static unsigned long timer_frames[12];
static unsigned int timer_depth;
static DECLARE_COMPLETION(timer_ran);

/* Context: softirq. */
static void save_timer_stack(struct timer_list *timer)
{
	timer_depth =
		stack_trace_save(timer_frames, ARRAY_SIZE(timer_frames), 0);
	complete(&timer_ran);
}

/*
 * Many kernels run softirqs from a function outside the section that
 * filter_irq_stacks() knows. It is static, so look for it from inside one.
 */
static void find_softirq_loop(void)
{
	static const char *const loops[] = { "handle_softirqs", "do_softirq",
					     NULL };
	static DEFINE_TIMER(timer, save_timer_stack);
	struct memalloc_symbol symbol;
	unsigned int i;

	if (softirq_loop.size)
		return;
	mod_timer(&timer, jiffies);
	wait_for_completion(&timer_ran);

	for (i = 0; i < timer_depth && !softirq_loop.size; i++) {
		memalloc_symbol_lookup(timer_frames[i], &symbol);
		if (!memalloc_symbol_is(&symbol, loops))
			continue;
		WRITE_ONCE(softirq_loop.start, timer_frames[i] - symbol.offset);
		WRITE_ONCE(softirq_loop.size, symbol.size);
	}
}

static void find_interrupt_entries(void)
{
#ifdef COMPAT_INTERRUPT_ENTRIES_START
	unsigned long start, end;

	if (interrupt_entries.start)
		return;
	start = memalloc_kprobe_find(COMPAT_INTERRUPT_ENTRIES_START);
	end = memalloc_kprobe_find(COMPAT_INTERRUPT_ENTRIES_END);
	if (!start || end < start)
		return;
	WRITE_ONCE(interrupt_entries.start, start);
	WRITE_ONCE(interrupt_entries.size, end - start);
#endif
}

/**
 * memalloc_collector_find_entries() - learn where the stacks of interrupts end
 *
 * Context: Process. Sleeps.
 */
void memalloc_collector_find_entries(void)
{
	find_softirq_loop();
	find_interrupt_entries();
}

/**
 * memalloc_collector_start() - begin an empty trace
 * @collector: overwritten
 * @origin: where the trace begins
 * @frames: room for it
 * @limit: how much room; at least two
 *
 * Context: Any.
 */
void memalloc_collector_start(struct memalloc_collector *collector,
			      const struct memalloc_origin *origin,
			      unsigned long *frames, unsigned int limit)
{
	*collector = (struct memalloc_collector){
		.trace.frames = frames,
		.trace.flags = in_task() ? 0 : MEMALLOC_STACK_INTERRUPT,
		.frames = frames,
		.limit = limit,
		.origin = origin,
	};
}

static bool is_tracing_frame(const struct memalloc_origin *origin,
			     unsigned long address)
{
	unsigned int i;

	if (origin->function)
		return address - origin->function >= MEMALLOC_ENTRY_BYTES;
	if (within_module(address, THIS_MODULE))
		return true;
	for (i = 0; i < HIDDEN_MAX && READ_ONCE(hidden[i].size); i++) {
		if (within(&hidden[i], address))
			return true;
	}
	return false;
}

/* Returns whether more frames are wanted. */
static bool append(struct memalloc_collector *collector, unsigned long address)
{
	struct memalloc_trace *trace = &collector->trace;
	bool interrupt = trace->flags & MEMALLOC_STACK_INTERRUPT;

	if (interrupt && compat_is_interrupted_code(address))
		return false;
	if (!interrupt && within_module(address, THIS_MODULE)) {
		collector->own = true;
		return false;
	}
	if (trace->depth == collector->limit) {
		trace->flags |= MEMALLOC_STACK_TRUNCATED;
		return false;
	}
	collector->frames[trace->depth++] = address;
	/* Only in an interrupt: x86 page faults enter by the same section. */
	return !interrupt || !(within(&softirq_loop, address) ||
			       within(&interrupt_entries, address) ||
			       compat_is_interrupt_entry(address));
}

/**
 * memalloc_collector_offer() - take the next frame outwards
 * @collector: one that is not complete
 * @address: the frame
 *
 * Context: Any.
 * Return: Whether more frames are wanted.
 */
bool memalloc_collector_offer(struct memalloc_collector *collector,
			      unsigned long address)
{
	const struct memalloc_origin *origin = collector->origin;
	unsigned int depth = collector->trace.depth;
	bool more = true;

	if (!depth && is_tracing_frame(origin, address))
		return true;
	/* Add 1, so that it is named like a return address within the function. */
	if (!depth && address == origin->function)
		address++;
	/* At a function's entry, no frame pointer leads to its caller yet. */
	if (!IS_ENABLED(CONFIG_UNWINDER_ORC) && depth == 1 &&
	    origin->function && address != origin->caller)
		more = append(collector, origin->caller);
	collector->complete = !more || !append(collector, address);
	return !collector->complete;
}

/**
 * memalloc_collector_finish() - end a trace when the unwinder has stopped
 * @collector: the collector
 *
 * Context: Any.
 */
void memalloc_collector_finish(struct memalloc_collector *collector)
{
	const struct memalloc_origin *origin = collector->origin;

	if (collector->trace.depth || !origin->function)
		return;
	/* The unwinder saw only tracing code; use the hook's two frames. */
	append(collector, origin->function + 1);
	append(collector, origin->caller);
	collector->trace.flags |= MEMALLOC_STACK_TRUNCATED;
}
