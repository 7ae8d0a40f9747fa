// SPDX-License-Identifier: GPL-2.0
/* Finds the kernel's tracepoints by name, and attaches probes to them. */
#include <linux/errno.h>
#include <linux/rcupdate.h>
#include <linux/string.h>

#include "hooks/tracepoint.h"

#ifndef CONFIG_TRACEPOINTS
#error "memalloc needs a kernel with CONFIG_TRACEPOINTS"
#endif

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct memalloc_tracepoint *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->attached = tracepoint;
}

/**
 * memalloc_tracepoint_attach() - put a probe on its tracepoint
 * @hook: a hook that is not attached
 * @data: passed to the probe
 *
 * Context: Process. May sleep.
 * Return: 0; -ENOENT without that event; -ENOMEM.
 */
int memalloc_tracepoint_attach(struct memalloc_tracepoint *hook, void *data)
{
	int err;

	for_each_kernel_tracepoint(match_name, hook);
	if (!hook->attached)
		return -ENOENT;
	hook->data = data;
	err = tracepoint_probe_register(hook->attached, hook->probe, data);
	if (err)
		hook->attached = NULL;
	return err;
}

/**
 * memalloc_tracepoint_detach() - take a probe off, if it is on
 * @hook: the hook; it may still run until memalloc_tracepoint_quiesce()
 *
 * Context: Process. May sleep.
 */
void memalloc_tracepoint_detach(struct memalloc_tracepoint *hook)
{
	if (!hook->attached)
		return;
	tracepoint_probe_unregister(hook->attached, hook->probe, hook->data);
	hook->attached = NULL;
}

/**
 * memalloc_tracepoint_quiesce() - wait until no detached probe is running
 *
 * Context: Process. Sleeps.
 */
void memalloc_tracepoint_quiesce(void)
{
	tracepoint_synchronize_unregister();
	/* Where probes run under SRCU, the call above does not wait for RCU readers. */
	synchronize_rcu();
}
