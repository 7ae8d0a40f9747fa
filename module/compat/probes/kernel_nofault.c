// SPDX-License-Identifier: GPL-2.0
/* Is probe_kernel_read() called copy_from_kernel_nofault()? */
#include <linux/uaccess.h>

long probe(void *to, const void *from)
{
	return copy_from_kernel_nofault(to, from, 1);
}
