/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TRACKER_ATTRIBUTION_H
#define MEMALLOC_TRACKER_ATTRIBUTION_H

#include "settings/filter.h"
#include "tracker/ledger.h"

struct memalloc_site *memalloc_attribution_make(struct memalloc_ledger *ledger,
						struct memalloc_site_key *key,
						const struct kmem_cache *cache);

static __always_inline u64 memalloc_comm_word(unsigned int i)
{
	u64 word;

	__builtin_memcpy(&word, current->comm + i * sizeof(word), sizeof(word));
	return word;
}

/* Under the guard: fill in a key's empty owners, as far as they are kept. */
static __always_inline void
memalloc_attribution_owners(struct memalloc_site_key *key, u32 owners,
			    bool is_task)
{
	BUILD_BUG_ON(sizeof(current->comm) < sizeof(key->comm));
#ifdef CONFIG_CGROUPS
	if (likely(owners & MEMALLOC_OWNER_CGROUP)) {
		struct cgroup *cgroup = memalloc_owning_cgroup(is_task);

		if (likely(cgroup))
			key->cgroup_id = cgroup_id(cgroup);
	}
#endif
	if (unlikely(!is_task)) {
		key->flags |= MEMALLOC_SITE_INTERRUPT;
	} else if (likely(owners & MEMALLOC_OWNER_COMMAND)) {
		/* Word by word, so that the key can stay in registers. */
		key->comm_words[0] = memalloc_comm_word(0);
		key->comm_words[1] = memalloc_comm_word(1);
	}
}

#endif /* MEMALLOC_TRACKER_ATTRIBUTION_H */
