// SPDX-License-Identifier: GPL-2.0
/* Does __vmalloc() take the protection of the pages? */
#include <linux/vmalloc.h>

void *probe(pgprot_t protection)
{
	return __vmalloc(1, 0, protection);
}
