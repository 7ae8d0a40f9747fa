// SPDX-License-Identifier: GPL-2.0
/*
 * When a uprobe goes, the kernel puts the file's byte back wherever it finds the
 * value of a breakpoint, even inside a jump that the program wrote there itself.
 * An idle user of that uprobe holds this off until the process has gone. It
 * outlasts its session, and keeps the module loaded.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "heap/heap.h"
#include "heap/session.h"

#define POLL_JIFFIES (2 * HZ)

struct idle_uprobe {
	struct list_head link;
	struct compat_uprobe uprobe;
	struct file *file;
	struct mm_struct *mm;
	bool registered;
};

static void remove_unneeded(struct work_struct *work);

/* Guards the list. */
static DEFINE_MUTEX(idle_lock);
static LIST_HEAD(idle_uprobes);
static DECLARE_DELAYED_WORK(removal, remove_unneeded);

/* Lets the kernel insert no breakpoint, and remove none from this process. */
static bool filter(COMPAT_UPROBE_FILTER_ARGUMENTS)
{
	struct idle_uprobe *idle =
		container_of(consumer, struct idle_uprobe, uprobe.consumer);

	return READ_ONCE(idle->registered) && mm == idle->mm &&
	       mm != current->mm;
}

/* Runs in the thread that hit the breakpoint, whoever put that there. */
static int handler(COMPAT_UPROBE_HANDLER_ARGUMENTS)
{
	return 0;
}

static void remove_one(struct idle_uprobe *idle)
{
	list_del(&idle->link);
	compat_uprobe_unregister(&idle->uprobe);
	compat_uprobe_quiesce();
	iput(idle->uprobe.inode);
	fput(idle->file);
	mmdrop(idle->mm);
	kfree(idle);
	/* memalloc_heap_exit() waits for this work to return. */
	module_put(THIS_MODULE);
}

static void remove_unneeded(struct work_struct *work)
{
	struct idle_uprobe *idle, *next;

	mutex_lock(&idle_lock);
	list_for_each_entry_safe(idle, next, &idle_uprobes, link)
		if (!atomic_read(&idle->mm->mm_users))
			remove_one(idle);
	if (!list_empty(&idle_uprobes))
		queue_delayed_work(system_long_wq, &removal, POLL_JIFFIES);
	mutex_unlock(&idle_lock);
}

/**
 * memalloc_heap_idle_uprobe_add() - keep the kernel from restoring one byte
 * @image: the file
 * @offset: the place of a probe that is still registered
 * @mm: the address space that has patched it
 *
 * Context: Process, with no mmap lock held. Sleeps.
 */
void memalloc_heap_idle_uprobe_add(const struct heap_image *image,
				   loff_t offset, struct mm_struct *mm)
{
	struct idle_uprobe *idle;

	idle = kzalloc(sizeof(*idle), GFP_KERNEL | __GFP_NOFAIL);
	idle->mm = mm;
	idle->uprobe.inode = image->inode;
	idle->uprobe.offset = offset;
	idle->uprobe.consumer.handler = handler;
	idle->uprobe.consumer.filter = filter;
	if (compat_uprobe_register(&idle->uprobe)) {
		kfree(idle);
		return;
	}
	idle->file = get_file(image->file);
	ihold(image->inode);
	mmgrab(mm);
	__module_get(THIS_MODULE);
	WRITE_ONCE(idle->registered, true);

	mutex_lock(&idle_lock);
	list_add(&idle->link, &idle_uprobes);
	queue_delayed_work(system_long_wq, &removal, POLL_JIFFIES);
	mutex_unlock(&idle_lock);
}

/* Context: Process, as the module unloads, so there is no idle uprobe left. */
void memalloc_heap_exit(void)
{
	cancel_delayed_work_sync(&removal);
}
