// SPDX-License-Identifier: GPL-2.0
/* Does registering a uprobe give a handle, and its filter take no context? */
#include <linux/ptrace.h>
#include <linux/uprobes.h>

void probe(struct uprobe *uprobe, struct uprobe_consumer *consumer)
{
	uprobe_unregister_nosync(uprobe, consumer);
}
