// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks function entries with ftrace, or else with kprobes.
 *
 * Kprobes do not nest: one that fires in an interrupt during another is skipped,
 * and each skipped free would read as a leak. On arm64 each takes two exceptions.
 */
#include <linux/errno.h>
#include <linux/string.h>

#include "hooks/function.h"
#include "hooks/switches.h"

/* The most kprobes that are taken off in one grace period. */
#define DETACH_BATCH 8

/* Initializes the arguments of a struct memalloc_call. */
#define ARGUMENTS(get, regs)                                            \
	{                                                               \
		get(regs, 0), get(regs, 1), get(regs, 2), get(regs, 3), \
			get(regs, 4), get(regs, 5)                      \
	}

/*
 * The callback reads this list without a lock. Hooks are only appended, and are
 * all removed together after the callback has been unregistered.
 */
static struct memalloc_hook *attached_hooks;

/**
 * memalloc_kprobe_register() - put a kprobe on the first function that exists
 * @kprobe: an unused one
 * @names: the names to try, as in struct memalloc_hook
 * @handler: or NULL, for a disabled probe that only finds the function
 *
 * This is the one way for a module to name a function that is not exported.
 *
 * Context: Process. Sleeps.
 * Return: 0, or why not.
 */
int memalloc_kprobe_register(struct kprobe *kprobe, const char *const *names,
			     kprobe_pre_handler_t handler)
{
	int err = -ENOENT;
	unsigned int i;

	/* Without kprobes, the kernel's stubs differ in the error that they give. */
	if (!IS_ENABLED(CONFIG_KPROBES))
		return -EOPNOTSUPP;
	for (i = 0; i < MEMALLOC_HOOK_NAMES && names[i]; i++) {
		memset(kprobe, 0, sizeof(*kprobe));
		kprobe->symbol_name = names[i];
		kprobe->pre_handler = handler;
		kprobe->flags = handler ? 0 : KPROBE_FLAG_DISABLED;
		err = register_kprobe(kprobe);
		/* Kernels differ in which of these an unknown name gives. */
		if (err != -ENOENT && err != -EINVAL)
			break;
	}
	return err;
}

/**
 * memalloc_kprobe_find() - get the address of a label in the kernel's code
 * @name: the label
 *
 * Context: Process. Sleeps.
 * Return: The address, or zero.
 */
unsigned long memalloc_kprobe_find(const char *name)
{
	struct kprobe kprobe = { .symbol_name = name,
				 .flags = KPROBE_FLAG_DISABLED };

	/* The address is filled in even where no probe is allowed. */
	if (!register_kprobe(&kprobe))
		unregister_kprobe(&kprobe);
	return (unsigned long)kprobe.addr;
}

/* Where a function that a kprobe has just stopped will return to. */
static unsigned long return_address_of(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
#endif
}

/* Context: that of the hooked function, with preemption off. */
static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct memalloc_call call = {
		.function = (unsigned long)kprobe->addr,
		.caller = return_address_of(regs),
		.hook = container_of(kprobe, struct memalloc_hook, kprobe),
		.regs = regs,
		.arguments = ARGUMENTS(regs_get_kernel_argument, regs),
	};

	call.hook->handler(&call);
	return 0;
}

static void disarm_kprobes(void)
{
	struct memalloc_hook *hook = attached_hooks;
	struct kprobe *probes[DETACH_BATCH];
	unsigned int count;

	while (hook) {
		for (count = 0; hook && count < DETACH_BATCH;
		     hook = hook->next) {
			if (memalloc_hook_uses_kprobe(hook))
				probes[count++] = &hook->kprobe;
		}
		unregister_kprobes(probes, count);
	}
}

#ifdef COMPAT_FTRACE_FLAGS

static bool registered;

/* Context: that of the hooked function, which may be an NMI. */
static void notrace on_entry(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops,
			     struct compat_ftrace_regs *regs)
{
	struct memalloc_hook *hook = READ_ONCE(attached_hooks);

	while (hook &&
	       ip - (unsigned long)hook->address >= MEMALLOC_ENTRY_BYTES)
		hook = READ_ONCE(hook->next);
	if (hook && compat_ftrace_has_arguments(regs)) {
		const struct memalloc_call call = {
			.function = ip,
			.caller = parent_ip,
			.hook = hook,
			.regs = regs,
			.arguments = ARGUMENTS(compat_ftrace_argument, regs),
		};

		hook->handler(&call);
	}
}

/* One ops for all hooks, since each removal waits for several grace periods. */
static struct ftrace_ops entry_ops;

static int find_address(struct memalloc_hook *hook)
{
	int err = memalloc_kprobe_register(&hook->kprobe, hook->names, NULL);

	if (err)
		return err;
	hook->address = hook->kprobe.addr;
	unregister_kprobe(&hook->kprobe);
	return 0;
}

static int arm_ftrace(struct memalloc_hook *hook)
{
	int err = hook->address ? 0 : find_address(hook);
	unsigned int offset;

	if (err)
		return err;
	/* Older kernels want the very address of the call. */
	for (offset = 0; offset < MEMALLOC_ENTRY_BYTES; offset += 4) {
		err = ftrace_set_filter_ip(
			&entry_ops, (unsigned long)hook->address + offset, 0,
			0);
		if (err != -EINVAL)
			break;
	}
	if (!err && !registered) {
		entry_ops.func = on_entry;
		/* Permanent: ftrace_enabled=0 would turn frees into leaks. */
		entry_ops.flags |= COMPAT_FTRACE_FLAGS |
				   FTRACE_OPS_FL_PERMANENT;
		err = register_ftrace_function(&entry_ops);
		registered = !err;
		/* For a permanent ftrace_ops, -EBUSY means ftrace_enabled=0. */
		if (err == -EBUSY)
			return MEMALLOC_FTRACE_IS_OFF;
	}
	return err;
}

static void disarm_ftrace(void)
{
	if (registered)
		unregister_ftrace_function(&entry_ops);
	registered = false;
	/* Frees the filter. ftrace_free_filter() is not exported everywhere. */
	ftrace_set_filter(&entry_ops, NULL, 0, 1);
}

#else /* !COMPAT_FTRACE_FLAGS */

static int arm_ftrace(struct memalloc_hook *hook)
{
	return -EOPNOTSUPP;
}

static void disarm_ftrace(void)
{
}

#endif /* COMPAT_FTRACE_FLAGS */

/**
 * memalloc_entry_attach() - put a hook on its function
 * @hook: a hook that is not attached. Attach the busiest first: the callback
 *	searches them in that order
 *
 * Context: Process. Sleeps.
 * Return: 0, or why not; -EOPNOTSUPP if the kernel has no means to.
 */
int memalloc_entry_attach(struct memalloc_hook *hook)
{
	struct memalloc_hook **link = &attached_hooks;
	int err = memalloc_hook_uses_kprobe(hook) ?
			  memalloc_kprobe_register(&hook->kprobe, hook->names,
						   on_kprobe) :
			  arm_ftrace(hook);

	if (err)
		return err;
	hook->attached = true;
	hook->next = NULL;
	while (*link)
		link = &(*link)->next;
	/* Pairs with the reads in on_entry(). */
	smp_store_release(link, hook);
	return 0;
}

/**
 * memalloc_entry_detach_all() - take every hook off, and wait for its handler
 *
 * Context: Process. Sleeps.
 */
void memalloc_entry_detach_all(void)
{
	disarm_kprobes();
	disarm_ftrace();
	for (; attached_hooks; attached_hooks = attached_hooks->next)
		attached_hooks->attached = false;
}

/**
 * memalloc_entry_missed() - count the calls that attached hooks did not see
 * @of_returns: count for the return hooks if set, or else for the entry hooks
 *
 * Context: Process.
 * Return: The count since they were attached.
 */
unsigned long memalloc_entry_missed(bool of_returns)
{
	const struct memalloc_hook *hook;
	unsigned long count = 0;

	for (hook = attached_hooks; hook; hook = hook->next) {
		if (!!hook->leave == of_returns)
			count += READ_ONCE(hook->kprobe.nmissed);
	}
	return count;
}
