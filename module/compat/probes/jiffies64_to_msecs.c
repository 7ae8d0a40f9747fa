// SPDX-License-Identifier: GPL-2.0
/* Can 64 bits of jiffies be turned into milliseconds? */
#include <linux/jiffies.h>

void *probe = jiffies64_to_msecs;
