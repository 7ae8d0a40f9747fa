// SPDX-License-Identifier: GPL-2.0
/*
 * When a uprobe goes, the kernel puts the file's byte back wherever it finds the
 * value of a breakpoint, even inside a jump that the program wrote there itself.
 * A keeper is an idle user of that uprobe, which holds this off until the
 * process has gone. It outlasts its session, and keeps the module loaded.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "heap/heap.h"
#include "heap/keepers.h"

#define POLL_JIFFIES (2 * HZ)

struct keeper {
	struct list_head link;
	struct compat_uprobe uprobe;
	struct file *file;
	struct mm_struct *mm;
	bool registered;
};

static void dismiss_keepers(struct work_struct *work);

/* Guards the list. */
static DEFINE_MUTEX(keepers_lock);
static LIST_HEAD(keepers);
static DECLARE_DELAYED_WORK(dismissal, dismiss_keepers);

/* Lets the kernel insert no breakpoint, and remove none from this process. */
static bool filter(COMPAT_UPROBE_FILTER_ARGUMENTS)
{
	struct keeper *keeper =
		container_of(consumer, struct keeper, uprobe.consumer);

	return READ_ONCE(keeper->registered) && mm == keeper->mm &&
	       mm != current->mm;
}

/* Runs in the thread that hit the breakpoint, whoever put that there. */
static int handler(COMPAT_UPROBE_HANDLER_ARGUMENTS)
{
	return 0;
}

static void dismiss(struct keeper *keeper)
{
	list_del(&keeper->link);
	compat_uprobe_unregister(&keeper->uprobe);
	compat_uprobe_quiesce();
	iput(keeper->uprobe.inode);
	fput(keeper->file);
	mmdrop(keeper->mm);
	kfree(keeper);
	/* memalloc_heap_exit() waits for this work to return. */
	module_put(THIS_MODULE);
}

static void dismiss_keepers(struct work_struct *work)
{
	struct keeper *keeper, *next;

	mutex_lock(&keepers_lock);
	list_for_each_entry_safe(keeper, next, &keepers, link)
		if (!atomic_read(&keeper->mm->mm_users))
			dismiss(keeper);
	if (!list_empty(&keepers))
		queue_delayed_work(system_long_wq, &dismissal, POLL_JIFFIES);
	mutex_unlock(&keepers_lock);
}

/**
 * memalloc_heap_keepers_add() - keep the kernel from restoring one byte
 * @image: the file
 * @offset: the place of a probe that is still registered
 * @mm: the address space that has patched it
 *
 * Context: Process, with no mmap lock held. Sleeps.
 */
void memalloc_heap_keepers_add(const struct heap_image *image, loff_t offset,
			       struct mm_struct *mm)
{
	struct keeper *keeper;

	keeper = kzalloc(sizeof(*keeper), GFP_KERNEL | __GFP_NOFAIL);
	keeper->mm = mm;
	keeper->uprobe.inode = image->inode;
	keeper->uprobe.offset = offset;
	keeper->uprobe.consumer.handler = handler;
	keeper->uprobe.consumer.filter = filter;
	if (compat_uprobe_register(&keeper->uprobe)) {
		kfree(keeper);
		return;
	}
	keeper->file = get_file(image->file);
	ihold(image->inode);
	mmgrab(mm);
	__module_get(THIS_MODULE);
	WRITE_ONCE(keeper->registered, true);

	mutex_lock(&keepers_lock);
	list_add(&keeper->link, &keepers);
	queue_delayed_work(system_long_wq, &dismissal, POLL_JIFFIES);
	mutex_unlock(&keepers_lock);
}

/* Context: Process, as the module unloads, so there is no keeper left. */
void memalloc_heap_exit(void)
{
	cancel_delayed_work_sync(&dismissal);
}
