// SPDX-License-Identifier: GPL-2.0
/* Keeps one copy of each cache and cgroup name, which outlives the cache or cgroup. */
#include <linux/jhash.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "tables/growth.h"
#include "tables/labels.h"

struct label {
	struct memalloc_node node;
	struct llist_node link;
	bool needed;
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

static const char *search(struct memalloc_node *first, unsigned long key,
			  const char *text, size_t length)
{
	const struct label *label;
	struct memalloc_node *node;

	memalloc_hash_for_each(node, first) {
		label = container_of(node, struct label, node);
		if (node->key == key && !memcmp(label->text, text, length))
			return label->text;
	}
	return NULL;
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
	size_t bytes = sizeof(struct label) + length + 1;
	struct memalloc_chain chain;
	struct label *label;
	const char *found;

	found = search(memalloc_hash_first(&labels->hash, key), key, text,
		       length);
	if (found || !memalloc_arena_has_room(&labels->arena, bytes))
		return found;

	chain = memalloc_hash_lock(&labels->hash, key);
	found = search(chain.first, key, text, length);
	label = found ? NULL : memalloc_arena_alloc(&labels->arena, bytes);
	if (label) {
		label->needed = false;
		found = memcpy(label->text, text, length);
		label->text[length] = '\0';
		memalloc_hash_link(&chain, &label->node, key);
	}
	memalloc_hash_unlock(&chain);
	if (label) {
		llist_add(&label->link, &labels->hashed);
		atomic_inc(&labels->count);
	}
	return found;
}

/* Context: A sweep. Marks the label with this text as in use. Takes NULL too. */
void memalloc_labels_mark(const char *text)
{
	if (text)
		((struct label *)(text - offsetof(struct label, text)))->needed =
			true;
}

/* Context: A sweep. Hides from hooks the labels that nothing needs. */
void memalloc_labels_unhash(struct memalloc_labels *labels)
{
	struct llist_node *all = llist_del_all(&labels->hashed);
	struct label *label, *next;

	llist_for_each_entry_safe(label, next, all, link) {
		if (!label->needed)
			memalloc_hash_remove(&labels->hash, &label->node);
		llist_add(&label->link,
			  label->needed ? &labels->hashed : &labels->unhashed);
		cond_resched();
	}
}

/* Context: A sweep. Frees the unhashed labels that are still unused. */
void memalloc_labels_reap(struct memalloc_labels *labels)
{
	struct llist_node *unhashed = llist_del_all(&labels->unhashed);
	struct label *label, *next;

	llist_for_each_entry_safe(label, next, unhashed, link) {
		if (label->needed) {
			memalloc_hash_restore(&labels->hash, &label->node);
			llist_add(&label->link, &labels->hashed);
		} else {
			memalloc_arena_free(&labels->arena, label);
			atomic_dec(&labels->count);
		}
		cond_resched();
	}
	/* Hooks only add in front, so the rest of the list holds still. */
	llist_for_each_entry(label, READ_ONCE(labels->hashed.first), link)
		label->needed = false;
	memalloc_arena_trim(&labels->arena);
}
