/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every stack of a heap, as a tree of frames. A stack's id is its innermost node's.
 */
#ifndef HEAP_CALLTREE_H
#define HEAP_CALLTREE_H

#include <memalloc/abi.h>
#include <stdint.h>

#include "heap/room.h"

/* The stack of no frames. MEMALLOC_UNKNOWN_STACK is the only other without a parent. */
#define CALLTREE_ROOT 1

#define CALLTREE_CHUNK 4096
#define CALLTREE_CHUNKS 32768

/* A frame is an image's id over an offset in it, or over an address. */
#define FRAME_OFFSET_BITS 48
#define FRAME_OFFSET_MASK ((1ULL << FRAME_OFFSET_BITS) - 1)

struct node {
	uint64_t frame;
	uint32_t parent;
	/* For the accounts: the first site of this stack, or 0. */
	uint32_t site;
};

/* Nodes never move, so a thread may read those that it knows while another adds more. */
struct calltree {
	struct node *chunks[CALLTREE_CHUNKS];
	uint32_t count;
	/* A hash table of the ids. */
	uint32_t *slots;
	size_t capacity;
};

static inline struct node *calltree_node(const struct calltree *tree,
					 uint32_t id)
{
	return &tree->chunks[id / CALLTREE_CHUNK][id % CALLTREE_CHUNK];
}

/* The @tree must be all zeroes. */
void calltree_init(struct calltree *tree);
void calltree_free(struct calltree *tree);

/* @parent with one more inner frame; the unknown stack if that has no room. */
uint32_t calltree_add(struct calltree *tree, struct room *room, uint32_t parent,
		      uint64_t frame);

#endif /* HEAP_CALLTREE_H */
