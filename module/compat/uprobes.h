/* SPDX-License-Identifier: GPL-2.0 */
/* Differences in uprobes, and in the inodes that they are placed in. */
#ifndef MEMALLOC_COMPAT_UPROBES_H
#define MEMALLOC_COMPAT_UPROBES_H

#include <linux/err.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/uprobes.h>

#include "compat/generated/features.h"

struct compat_uprobe {
	struct uprobe_consumer consumer;
	struct uprobe *handle;
	struct inode *inode;
	loff_t offset;
};

static inline s64 compat_inode_modified_ns(const struct inode *inode)
{
#ifdef HAVE_INODE_GET_MTIME
	struct timespec64 time = inode_get_mtime(inode);
#else
	struct timespec64 time = inode->i_mtime;
#endif

	return timespec64_to_ns(&time);
}

/* The page at an address, to be put; or NULL. The mmap lock stays held. */
static inline struct page *compat_get_code_page(struct mm_struct *mm,
						unsigned long address)
{
	struct page *page;
	long count;

#if defined(HAVE_REMOTE_PAGES_TASK)
	count = get_user_pages_remote(NULL, mm, address, 1, FOLL_FORCE, &page,
				      NULL, NULL);
#elif defined(HAVE_REMOTE_PAGES_VMAS)
	count = get_user_pages_remote(mm, address, 1, FOLL_FORCE, &page, NULL,
				      NULL);
#else
	count = get_user_pages_remote(mm, address, 1, FOLL_FORCE, &page, NULL);
#endif
	return count == 1 ? page : NULL;
}

/*
 * Returns a reference to a mapping's file that can be installed as a descriptor,
 * or an error pointer. On newer kernels the backing file below an overlayfs must
 * not reach user space, so its real path is opened again.
 */
static inline struct file *compat_file_for_user(struct file *file)
{
#ifdef FMODE_BACKING
	if ((file->f_mode & FMODE_BACKING) &&
	    d_inode(file->f_path.dentry) == file_inode(file))
		return dentry_open(&file->f_path, O_RDONLY | O_LARGEFILE,
				   current_cred());
#endif
	return get_file(file);
}

#ifdef HAVE_UPROBE_COOKIE
#define COMPAT_UPROBE_HANDLER_ARGUMENTS \
	struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *cookie
#else
#define COMPAT_UPROBE_HANDLER_ARGUMENTS \
	struct uprobe_consumer *consumer, struct pt_regs *regs
#endif

#ifdef HAVE_UPROBE_HANDLE

#define COMPAT_UPROBE_FILTER_ARGUMENTS \
	struct uprobe_consumer *consumer, struct mm_struct *mm

static inline int compat_uprobe_register(struct compat_uprobe *uprobe)
{
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, 0,
					 &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
}

/* Its callbacks may still run until compat_uprobe_quiesce(). */
static inline void compat_uprobe_unregister(struct compat_uprobe *uprobe)
{
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
}

static inline void compat_uprobe_quiesce(void)
{
	uprobe_unregister_sync();
}

#else /* !HAVE_UPROBE_HANDLE */

#define COMPAT_UPROBE_FILTER_ARGUMENTS                                    \
	struct uprobe_consumer *consumer, enum uprobe_filter_ctx context, \
		struct mm_struct *mm

static inline int compat_uprobe_register(struct compat_uprobe *uprobe)
{
	return uprobe_register(uprobe->inode, uprobe->offset,
			       &uprobe->consumer);
}

static inline void compat_uprobe_unregister(struct compat_uprobe *uprobe)
{
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
}

/* Here uprobe_unregister() has waited already. */
static inline void compat_uprobe_quiesce(void)
{
}

#endif /* HAVE_UPROBE_HANDLE */

#endif /* MEMALLOC_COMPAT_UPROBES_H */
