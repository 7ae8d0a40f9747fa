// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the tree of holders, and decides whose each item is.
 */
#include "model/inventory.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"

/* A busy process gains this much by chance. */
#define NOISE_BYTES ((int64_t)(64 * KIB))
#define NOISE_COUNT 3
/* Kinds that come in large numbers vary more: by their type's pile, divided by this. */
#define NOISE_PER_PILE 5000

struct item {
	int64_t bytes;
	char *name;
	uint32_t count;
	enum holding_kind kind;
	uint32_t holder, user, sharer;
};

static uint64_t holder_key(pid_t pid, const char *name)
{
	return hash_text(hash_number(HASH_START, pid), name);
}

static uint32_t add_holder(struct inventory *inventory, uint32_t parent,
			   pid_t pid, const char *name)
{
	struct holder *holder =
		ARRAY_APPEND(inventory->holders, inventory->count);

	holder->name = alloc_string(name);
	holder->pid = pid;
	holder->parent = parent;
	map_set(&inventory->by_key, holder_key(pid, name),
		inventory->count - 1);
	return inventory->count - 1;
}

uint32_t inventory_cgroup(struct inventory *inventory, const char *path)
{
	uint32_t at = map_get(&inventory->by_key, holder_key(0, path));
	const char *slash = strrchr(path, '/');
	char *above;

	if (at != MAP_NONE)
		return at;
	if (!inventory->count)
		add_holder(inventory, HOLDER_HOST, 0, "the host");
	if (!slash || !strcmp(path, "/"))
		return add_holder(inventory, HOLDER_HOST, 0, path);
	above = alloc_check(strndup(path, MAX(slash - path, 1)));
	at = inventory_cgroup(inventory, above);
	free(above);
	return add_holder(inventory, at, 0, path);
}

uint32_t inventory_process(struct inventory *inventory, uint32_t cgroup,
			   pid_t pid, const char *name)
{
	uint32_t at = map_get(&inventory->by_key, holder_key(pid, name));

	return at != MAP_NONE ? at : add_holder(inventory, cgroup, pid, name);
}

uint32_t inventory_common(const struct inventory *inventory, uint32_t a,
			  uint32_t b)
{
	while (a != b) {
		if (a > b)
			a = inventory->holders[a].parent;
		else
			b = inventory->holders[b].parent;
	}
	return a;
}

static struct item *find_item(const struct inventory *inventory, uint64_t key)
{
	uint32_t at = map_get(&inventory->items_by_key, key);

	return at == MAP_NONE ? NULL : &inventory->items[at];
}

static void rename_item(struct item *item, const char *name)
{
	if (!name)
		return;
	free(item->name);
	item->name = alloc_string(name);
}

/* The holding takes over the item's name. */
static void add_to_holding(struct inventory *inventory, const struct item *item)
{
	struct holding *holding =
		&inventory->holders[item->holder].holdings[item->kind];

	holding->bytes += MAX(item->bytes, 0);
	holding->count += item->count;
	if (holding->user && item->bytes <= holding->largest_bytes) {
		free(item->name);
		return;
	}
	free(holding->name);
	holding->name = item->name;
	holding->largest_bytes = item->bytes;
	holding->user = item->user;
	holding->sharer = item->sharer;
}

void inventory_claim(struct inventory *inventory, uint32_t holder,
		     uint32_t user, const struct claim *claim)
{
	struct item new = { .kind = claim->kind,
			    .holder = holder,
			    .user = user };
	struct item *item = claim->key ? find_item(inventory, claim->key) :
					 &new;
	struct item *whole;

	if (!item) {
		map_set(&inventory->items_by_key, claim->key,
			inventory->item_count);
		item = ARRAY_APPEND(inventory->items, inventory->item_count);
		*item = new;
	}
	holder = inventory_common(inventory, item->holder, holder);
	if (holder != item->holder)
		item->sharer = user;
	item->holder = holder;
	item->count = MAX(item->count, claim->count);
	if (claim->bytes > item->bytes || !claim->key) {
		whole = find_item(inventory, claim->within);
		if (whole)
			whole->bytes -= claim->bytes - item->bytes;
		item->bytes = claim->bytes;
		item->kind = claim->kind;
		rename_item(item, claim->name);
	}
	if (!claim->key)
		add_to_holding(inventory, item);
}

void inventory_enlarge(struct inventory *inventory, const struct claim *claim)
{
	struct item *item = find_item(inventory, claim->key);

	if (!item)
		return;
	item->bytes += claim->bytes;
	rename_item(item, claim->name);
}

bool inventory_has_item(const struct inventory *inventory,
			enum holding_kind kind)
{
	for (size_t i = 0; i < inventory->item_count; i++) {
		if (inventory->items[i].kind == kind)
			return true;
	}
	return false;
}

void inventory_separate_mounts(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->item_count; i++) {
		struct item *item = &inventory->items[i];
		char *name, *owner;

		if (item->kind != HOLDING_TMPFS || !item->name)
			continue;
		owner = holder_describe(inventory,
					&inventory->holders[item->holder]);
		name = alloc_printf("mount %s of %s", item->name, owner);
		item->holder =
			inventory_process(inventory, item->holder, 0, name);
		free(item->name);
		item->name = NULL;
		free(owner);
		free(name);
	}
}

void inventory_settle(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->item_count; i++)
		add_to_holding(inventory, &inventory->items[i]);
	free(inventory->items);
	inventory->items = NULL;
	inventory->item_count = 0;
	map_clear(&inventory->items_by_key);
}

int64_t inventory_sum(const struct inventory *inventory, enum holding_kind kind)
{
	int64_t sum = 0;

	for (size_t i = 0; i < inventory->count; i++)
		sum += inventory->holders[i].holdings[kind].bytes;
	return sum;
}

int64_t inventory_limit(struct inventory *inventory, enum holding_kind kind,
			int64_t bytes)
{
	int64_t sum = inventory_sum(inventory, kind);

	bytes = MAX(bytes, 0);
	if (sum <= bytes)
		return sum;
	for (size_t i = 0; i < inventory->count; i++) {
		struct holding *held = &inventory->holders[i].holdings[kind];

		held->bytes = (int64_t)((__int128)held->bytes * bytes / sum);
	}
	return inventory_sum(inventory, kind);
}

static void add_up(struct inventory *inventory)
{
	for (size_t i = inventory->count; i--;) {
		struct holder *holder = &inventory->holders[i];
		struct holding_entry entry = { holder };

		for (; entry.kind < HOLDING_KINDS; entry.kind++)
			holder->totals[holding_freed_by(&entry)] +=
				holding_of(&entry)->bytes;
		for (int by = 0; i && by < FREED_BY_COUNT; by++)
			inventory->holders[holder->parent].totals[by] +=
				holder->totals[by];
	}
}

void inventory_fit(struct inventory *inventory,
		   const int64_t sizes[MEMORY_AREAS])
{
	struct holding *host = inventory->holders[HOLDER_HOST].holdings;

	for (enum memory_area area = 0; area < MEMORY_AREAS; area++) {
		int64_t left = MAX(sizes[area], 0);
		int last = 0;

		for (int kind = 0; kind < HOLDING_KINDS; kind++) {
			if (holding_types[kind].area != area)
				continue;
			left -= inventory_limit(inventory, kind, left);
			last = kind;
		}
		host[last].bytes += left;
	}
	add_up(inventory);
}

const struct holder *inventory_match(const struct inventory *inventory,
				     const struct holder *holder)
{
	uint32_t at = map_get(&inventory->by_key,
			      holder_key(holder->pid, holder->name));

	return at == MAP_NONE ? NULL : &inventory->holders[at];
}

static bool rose_twice(int64_t first, int64_t middle, int64_t last,
		       int64_t noise)
{
	return first < middle && middle < last && last - first > noise;
}

bool inventory_grew(const struct inventory *first,
		    const struct inventory *middle, struct holding_entry *entry)
{
	const struct holder *before = inventory_match(first, entry->holder);
	const struct holder *between = inventory_match(middle, entry->holder);
	int64_t pile = holding_types[entry->kind].pile;
	const struct holding *a, *b, *c = holding_of(entry);

	if (!before || !between)
		return false;
	a = &before->holdings[entry->kind];
	b = &between->holdings[entry->kind];
	entry->growth_count = c->count - a->count;
	entry->growth_bytes = c->bytes - a->bytes;
	/* A quick inventory counts some kinds without measuring them. */
	if (!b->bytes && c->count)
		entry->growth_bytes = c->bytes / c->count * entry->growth_count;
	return rose_twice(a->bytes, b->bytes, c->bytes, NOISE_BYTES) ||
	       (pile && rose_twice(a->count, b->count, c->count,
				   MAX(NOISE_COUNT, pile / NOISE_PER_PILE)));
}

void inventory_free(struct inventory *inventory)
{
	inventory_settle(inventory);
	for (size_t i = 0; i < inventory->count; i++) {
		for (int kind = 0; kind < HOLDING_KINDS; kind++)
			free(inventory->holders[i].holdings[kind].name);
		free(inventory->holders[i].name);
	}
	free(inventory->holders);
	map_clear(&inventory->by_key);
	*inventory = (struct inventory){};
}
