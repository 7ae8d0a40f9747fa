// SPDX-License-Identifier: GPL-2.0
/* Hooks function returns with kretprobes. */
#include <linux/errno.h>
#include <linux/string.h>

#include "compat/ftrace.h"
#include "hooks/function.h"

#ifdef CONFIG_KRETPROBES

/* The most hooks that are taken off in one grace period. */
#define DETACH_BATCH 8

static struct memalloc_return_hook *attached_hooks;

static struct memalloc_return_hook *hook_of(struct kretprobe_instance *instance)
{
	struct kretprobe *probe = compat_kretprobe_of(instance);

	if (!probe)
		return NULL;
	return container_of(probe, struct memalloc_return_hook, kretprobe);
}

/* Context: that of the hooked function, with preemption off. */
static int on_enter(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct memalloc_return_hook *hook = hook_of(instance);
	struct memalloc_call call;

	if (!hook)
		return 1;
	call.function = (unsigned long)hook->kretprobe.kp.addr;
	call.name = hook->kretprobe.kp.symbol_name;
	call.caller = memalloc_call_return_address(regs);
	call.arguments[0] = regs_get_kernel_argument(regs, 0);
	call.arguments[1] = regs_get_kernel_argument(regs, 1);
	call.arguments[2] = regs_get_kernel_argument(regs, 2);
	call.arguments[3] = regs_get_kernel_argument(regs, 3);
	call.arguments[4] = regs_get_kernel_argument(regs, 4);
	call.arguments[5] = regs_get_kernel_argument(regs, 5);
	/* Anything but zero leaves the return address alone. */
	return !hook->enter(&call, instance->data);
}

/* Context: the same, though perhaps on another CPU. */
static int on_leave(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct memalloc_return_hook *hook = hook_of(instance);

	if (hook)
		hook->leave(regs_return_value(regs), instance->data);
	return 0;
}

static int register_as(struct memalloc_return_hook *hook, const char *name)
{
	struct kretprobe *probe = &hook->kretprobe;

	memset(probe, 0, sizeof(*probe));
	probe->kp.symbol_name = name;
	probe->entry_handler = on_enter;
	probe->handler = on_leave;
	probe->data_size = hook->data_size;
	/* These functions sleep, so there can be far more calls than CPUs. */
	probe->maxactive = 256 + 4 * num_possible_cpus();
	return register_kretprobe(probe);
}

/**
 * memalloc_return_attach() - put a hook on its function
 * @hook: a hook that is not attached
 *
 * Context: Process. Sleeps.
 * Return: 0, or why not; -EOPNOTSUPP if the kernel has no kretprobes.
 */
int memalloc_return_attach(struct memalloc_return_hook *hook)
{
	int err = -ENOENT;
	unsigned int i;

	for (i = 0; i < MEMALLOC_HOOK_NAMES && hook->names[i]; i++) {
		err = register_as(hook, hook->names[i]);
		/* Kernels differ in which of these an unknown name gives. */
		if (err != -ENOENT && err != -EINVAL)
			break;
	}
	if (err)
		return err;
	hook->attached = true;
	hook->next = attached_hooks;
	attached_hooks = hook;
	return 0;
}

/**
 * memalloc_return_detach_all() - take every hook off, and wait for its handlers
 *
 * A call still in progress returns without running a handler.
 *
 * Context: Process. Sleeps.
 */
void memalloc_return_detach_all(void)
{
	struct kretprobe *probes[DETACH_BATCH];
	unsigned int count;

	while (attached_hooks) {
		for (count = 0; attached_hooks && count < DETACH_BATCH;
		     attached_hooks = attached_hooks->next) {
			attached_hooks->attached = false;
			probes[count++] = &attached_hooks->kretprobe;
		}
		unregister_kretprobes(probes, count);
	}
}

/**
 * memalloc_return_missed() - count the calls that attached hooks did not see
 *
 * Context: Process.
 * Return: The count since they were attached.
 */
unsigned long memalloc_return_missed(void)
{
	const struct memalloc_return_hook *hook;
	unsigned long count = 0;

	for (hook = attached_hooks; hook; hook = hook->next)
		count += READ_ONCE(hook->kretprobe.nmissed) +
			 READ_ONCE(hook->kretprobe.kp.nmissed);
	return count;
}

#else /* !CONFIG_KRETPROBES */

int memalloc_return_attach(struct memalloc_return_hook *hook)
{
	return -EOPNOTSUPP;
}

void memalloc_return_detach_all(void)
{
}

unsigned long memalloc_return_missed(void)
{
	return 0;
}

#endif /* CONFIG_KRETPROBES */
