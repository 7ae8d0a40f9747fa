// SPDX-License-Identifier: GPL-2.0
/* Is there str_has_prefix()? */
#include <linux/string.h>

size_t probe(const char *text)
{
	return str_has_prefix(text, "a");
}
