// SPDX-License-Identifier: GPL-2.0
/* Does get_user_pages_remote() take a task? */
#include <linux/mm.h>

long probe(struct task_struct *task, struct mm_struct *mm)
{
	return get_user_pages_remote(task, mm, 0, 1, 0, NULL, NULL, NULL);
}
