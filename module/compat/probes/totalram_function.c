// SPDX-License-Identifier: GPL-2.0
/* Is totalram_pages a function? */
#include <linux/mm.h>

unsigned long probe(void)
{
	return totalram_pages();
}
