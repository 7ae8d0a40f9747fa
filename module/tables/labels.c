// SPDX-License-Identifier: GPL-2.0
/* Keeps one copy of each cache and cgroup name, to outlive its bearer. */
#include <linux/jhash.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "tables/growth.h"
#include "tables/labels.h"

struct label {
	struct memalloc_node node;
	char text[];
};

/**
 * memalloc_labels_init() - make an empty table
 * @labels: zeroed; to be destroyed even after a failure
 * @growth: asked to refill the arena, or NULL
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_labels_init(struct memalloc_labels *labels,
			 struct memalloc_growth *growth)
{
	size_t reserve = memalloc_growth_reserve(SZ_256K, 64);

	return memalloc_hash_init(&labels->hash, 256) ?:
		       memalloc_arena_init(&labels->arena, reserve, growth);
}

void memalloc_labels_destroy(struct memalloc_labels *labels)
{
	memalloc_hash_destroy(&labels->hash);
	memalloc_arena_destroy(&labels->arena);
}

/**
 * memalloc_labels_intern() - get the lasting copy of a name
 * @labels: the table
 * @text: the name
 *
 * Context: Any, under the guard.
 * Return: The copy, or NULL if there is no room.
 */
const char *memalloc_labels_intern(struct memalloc_labels *labels,
				   const char *text)
{
	size_t length = strnlen(text, MEMALLOC_LABEL_MAX - 1);
	unsigned long key = (u64)length << 32 | jhash(text, length, 0);
	struct memalloc_chain chain = memalloc_hash_lock(&labels->hash, key);
	struct memalloc_node *node;
	struct label *label;

	memalloc_hash_for_each(node, chain.first) {
		label = container_of(node, struct label, node);
		if (node->key == key && !memcmp(label->text, text, length))
			goto unlock;
	}
	label = memalloc_arena_alloc(&labels->arena,
				     sizeof(*label) + length + 1);
	if (label) {
		memcpy(label->text, text, length);
		label->text[length] = '\0';
		memalloc_hash_link(&chain, &label->node, key);
		atomic_inc(&labels->count);
	}
unlock:
	memalloc_hash_unlock(&chain);
	return label ? label->text : NULL;
}
