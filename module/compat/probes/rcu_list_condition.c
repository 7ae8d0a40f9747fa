// SPDX-License-Identifier: GPL-2.0
/* Can a walk of an RCU list name the lock that stands in for RCU? */
#include <linux/rculist.h>

struct entry {
	struct hlist_node link;
};

void probe(struct hlist_head *head, struct entry *entry)
{
	hlist_for_each_entry_rcu(entry, head, link, true)
		break;
}
