// SPDX-License-Identifier: GPL-2.0
/* Does get_user_pages_remote() also return the mappings? */
#include <linux/mm.h>

long probe(struct mm_struct *mm, struct vm_area_struct **vmas)
{
	return get_user_pages_remote(mm, 0, 1, 0, NULL, vmas, NULL);
}
