/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_SETTINGS_FAMILY_H
#define MEMALLOC_SETTINGS_FAMILY_H

#include <linux/kref.h>
#include <linux/sched.h>

#include "hooks/tracepoint.h"

/**
 * struct memalloc_family - a process and its descendants
 * @members: a bit for each process id
 * @root: the process; only ever compared
 * @forks: keeps @members up to date
 * @users: the filters that share it
 */
struct memalloc_family {
	unsigned long *members;
	const struct pid *root;
	struct memalloc_tracepoint forks;
	struct kref users;
};

struct memalloc_family *memalloc_family_create(const struct pid *root);
void memalloc_family_put(struct memalloc_family *family);

static inline bool memalloc_family_has(const struct memalloc_family *family,
				       const struct task_struct *task)
{
	return test_bit(task->tgid, family->members);
}

#endif /* MEMALLOC_SETTINGS_FAMILY_H */
