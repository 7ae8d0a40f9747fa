// SPDX-License-Identifier: GPL-2.0
/* Does kvfree_call_rcu() take an offset, rather than the object? */
#include <linux/rcupdate.h>

void (*probe)(struct rcu_head *, rcu_callback_t) = kvfree_call_rcu;
