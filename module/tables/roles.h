/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_TABLES_ROLES_H
#define MEMALLOC_TABLES_ROLES_H

#include "tables/names.h"
#include "tables/sites.h"

/* What a stack's memory is for, as far as its frames tell. */
enum memalloc_purpose {
	MEMALLOC_PURPOSE_OTHER,
	MEMALLOC_PURPOSE_SLAB_METADATA,
	MEMALLOC_PURPOSE_BACKING,
	MEMALLOC_PURPOSE_PAGE_CACHE,
	MEMALLOC_PURPOSE_USER_IF_MOVABLE,
	MEMALLOC_PURPOSE_BALLOON,
};

enum memalloc_class {
	MEMALLOC_CLASS_OTHER,
	MEMALLOC_CLASS_RECLAIMABLE,
	MEMALLOC_CLASS_BACKING,
	MEMALLOC_CLASS_PAGE_CACHE,
	MEMALLOC_CLASS_USER,
	MEMALLOC_CLASS_BALLOON, /* Pages given to the hypervisor. */
};

const struct memalloc_role *memalloc_roles_get(struct memalloc_names *names,
					       struct memalloc_stack *stack);
struct memalloc_role memalloc_roles_peek(struct memalloc_names *names,
					 const struct memalloc_stack *stack);
enum memalloc_class memalloc_roles_class(const struct memalloc_site *site);
enum memalloc_class memalloc_roles_peek_class(struct memalloc_names *names,
					      const struct memalloc_site *site);
const char *memalloc_roles_class_name(enum memalloc_class class);

/* For a stack whose role is known: whether it ends before its outermost frame. */
static inline bool memalloc_roles_truncated(const struct memalloc_stack *stack)
{
	return (stack->flags & MEMALLOC_STACK_TRUNCATED) ||
	       stack->role.depth < stack->depth;
}

#endif /* MEMALLOC_TABLES_ROLES_H */
