// SPDX-License-Identifier: GPL-2.0
/*
 * The "peak" file: the probes that feed a process tree, and its text.
 *
 * Every probe runs in the task that it is about, and may be preemptible.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/syscalls.h>

#include "base/tagged.h"
#include "compat/events.h"
#include "meters/peak/tree.h"

static struct memalloc_peak_tree *tree_of(struct memalloc_meter *meter)
{
	return container_of(meter, struct memalloc_peak_tree, meter);
}

/* By the time of the exit and exec events, the old memory may be gone. */
static void on_call(void *meter, struct pt_regs *regs, long number)
{
	if (memalloc_syscalls_ends_program(regs))
		memalloc_tree_called(tree_of(meter), NULL);
}

static void on_signal(void *meter, int signal, struct kernel_siginfo *info,
		      struct k_sigaction *action)
{
	memalloc_tree_called(tree_of(meter), NULL);
}

static void on_return(void *meter, struct pt_regs *regs, long result)
{
	struct memalloc_mapping_call call;

	if (memalloc_syscalls_decode(regs, &call))
		memalloc_tree_called(tree_of(meter), &call);
}

static void on_fork(void *meter, struct task_struct *parent,
		    struct task_struct *child)
{
	memalloc_tree_forked(tree_of(meter), child);
}

static void on_exec(void *meter, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	memalloc_tree_executed(tree_of(meter));
}

static void on_exit(void *meter)
{
	memalloc_tree_exited(tree_of(meter));
}

COMPAT_PROCESS_EXIT_PROBE(exit_probe, on_exit);

static void get_hooks(struct memalloc_tracepoint *hooks)
{
	/* Exec comes last: no process is followed until all can be seen. */
	static const struct memalloc_tracepoint all[] = {
		MEMALLOC_TRACEPOINT(sched_process_exit, exit_probe),
		MEMALLOC_TRACEPOINT(sched_process_fork, on_fork),
		MEMALLOC_TRACEPOINT(signal_deliver, on_signal),
		MEMALLOC_TRACEPOINT(sys_enter, on_call),
		MEMALLOC_TRACEPOINT(sys_exit, on_return),
		MEMALLOC_TRACEPOINT(sched_process_exec, on_exec),
	};

	BUILD_BUG_ON(ARRAY_SIZE(all) > MEMALLOC_METER_HOOKS);
	memcpy(hooks, all, sizeof(all));
}

static void stop(struct memalloc_meter *meter)
{
	memalloc_tree_abandon(tree_of(meter));
}

static void show_totals(struct seq_file *out, struct memalloc_meter *meter)
{
	struct memalloc_peak_totals totals;

	raw_spin_lock_irq(&meter->lock);
	totals = tree_of(meter)->totals;
	raw_spin_unlock_irq(&meter->lock);

	seq_printf(out, "total mapped_peak_bytes=%llu brk_span_bytes=%llu",
		   totals.mapped_peak_bytes, totals.brk_span_bytes);
	seq_printf(out, " tree_peak_bytes=%llu processes=%llu missed=%llu\n",
		   totals.tree_peak_bytes, totals.processes, totals.missed);
}

static void show_row(struct seq_file *out, const void *record)
{
	const struct memalloc_peak_row *row = record;

	seq_printf(out, "process pid=%d", row->pid);
	memalloc_tagged_text(out, "comm", row->comm);
	seq_printf(out, " mapped_peak_bytes=%llu brk_span_bytes=%llu",
		   row->mapped_peak_bytes, row->brk_span_bytes);
	seq_printf(out, " resident_peak_bytes=%llu running=%d\n",
		   row->resident_peak_bytes, row->running);
}

const struct memalloc_meter_kind memalloc_peak_meter = {
	.file = MEMALLOC_METER_FILE("peak", struct memalloc_peak_tree),
	.slot_bytes = sizeof(struct memalloc_peak_process),
	.record_bytes = sizeof(struct memalloc_peak_row),
	.default_slots = 8192,
	.default_records = 16384,
	.get_hooks = get_hooks,
	.stop = stop,
	.show_totals = show_totals,
	.show_record = show_row,
};
