// SPDX-License-Identifier: GPL-2.0
/* Is there a multiplication and division that cannot overflow? */
#include <linux/math64.h>

u64 probe(u64 value)
{
	return mul_u64_u64_div_u64(value, value, value);
}
