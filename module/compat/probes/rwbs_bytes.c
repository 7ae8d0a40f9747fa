// SPDX-License-Identifier: GPL-2.0
/* Does blk_fill_rwbs() take a length? */
#include <linux/blktrace_api.h>

void probe(char *letters)
{
	blk_fill_rwbs(letters, 0, 0);
}
