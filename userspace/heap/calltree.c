// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a node by its parent and its frame. */
#include "heap/calltree.h"

#include <string.h>

#include "base/alloc.h"
#include "base/map.h"

#define LEAST_CAPACITY 1024

void calltree_init(struct calltree *tree)
{
	tree->chunks[0] = alloc_zeroed(CALLTREE_CHUNK, sizeof(struct node));
	calltree_node(tree, CALLTREE_ROOT)->parent = CALLTREE_ROOT;
	tree->count = CALLTREE_ROOT + 1;
	tree->capacity = LEAST_CAPACITY;
	tree->slots = alloc_zeroed(tree->capacity, sizeof(*tree->slots));
}

void calltree_free(struct calltree *tree)
{
	for (size_t i = 0; i < CALLTREE_CHUNKS && tree->chunks[i]; i++)
		free(tree->chunks[i]);
	free(tree->slots);
}

static size_t first_slot(const struct calltree *tree, uint32_t parent,
			 uint64_t frame)
{
	return (frame + parent * GOLDEN_RATIO) * GOLDEN_RATIO >>
	       (64 - __builtin_ctzll(tree->capacity));
}

static bool grow(struct calltree *tree, struct room *room)
{
	size_t bytes = tree->capacity * sizeof(*tree->slots);
	uint32_t *slots = room_resize(room, tree->slots, bytes, 2 * bytes);

	if (!slots)
		return false;
	tree->slots = memset(slots, 0, 2 * bytes);
	tree->capacity *= 2;
	for (uint32_t id = CALLTREE_ROOT + 1; id < tree->count; id++) {
		const struct node *node = calltree_node(tree, id);
		size_t i = first_slot(tree, node->parent, node->frame);

		while (slots[i])
			i = (i + 1) & (tree->capacity - 1);
		slots[i] = id;
	}
	return true;
}

static bool has_room(struct calltree *tree, struct room *room)
{
	size_t chunk = tree->count / CALLTREE_CHUNK;

	if (chunk == CALLTREE_CHUNKS)
		return false;
	if (!tree->chunks[chunk])
		tree->chunks[chunk] = room_resize(
			room, NULL, 0, CALLTREE_CHUNK * sizeof(struct node));
	return tree->chunks[chunk];
}

uint32_t calltree_add(struct calltree *tree, struct room *room, uint32_t parent,
		      uint64_t frame)
{
	bool is_full = tree->count >= tree->capacity / 2 && !grow(tree, room);
	size_t i = first_slot(tree, parent, frame);

	if (parent == MEMALLOC_UNKNOWN_STACK)
		return parent;
	for (; tree->slots[i]; i = (i + 1) & (tree->capacity - 1)) {
		const struct node *node = calltree_node(tree, tree->slots[i]);

		if (node->frame == frame && node->parent == parent)
			return tree->slots[i];
	}
	if (is_full || !has_room(tree, room))
		return MEMALLOC_UNKNOWN_STACK;
	*calltree_node(tree, tree->count) = (struct node){ frame, parent };
	tree->slots[i] = tree->count;
	return tree->count++;
}
