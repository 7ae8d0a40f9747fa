// SPDX-License-Identifier: GPL-2.0
/* Does lockdown have levels, which a security module keeps? */
#include <linux/security.h>

int probe(void)
{
	return security_locked_down(LOCKDOWN_KPROBES);
}
