// SPDX-License-Identifier: GPL-2.0
/* Does kfree_rcu() still call kfree_call_rcu()? */
#include <linux/rcupdate.h>

void *probe = kfree_call_rcu;
