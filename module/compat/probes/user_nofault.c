// SPDX-License-Identifier: GPL-2.0
/* Is probe_user_read() called copy_from_user_nofault()? */
#include <linux/uaccess.h>

void *probe = copy_from_user_nofault;
