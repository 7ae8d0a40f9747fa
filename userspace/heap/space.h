/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What one address space holds, and the events that change it.
 */
#ifndef HEAP_SPACE_H
#define HEAP_SPACE_H

#include <memalloc/events.h>

#include "heap/accounts.h"

struct space;

struct space *space_new(struct accounts *accounts);

/* After vfork(), two processes have one. */
struct space *space_share(struct space *space);

/* If it is the last user, its blocks leave the accounts, unless it @keeps them. */
void space_put(struct space *space, bool keeps);

/* @stack is the call tree's id for the event's stack. Other kinds are ignored. */
void space_apply(struct space *space, struct memalloc_heap_event event,
		 uint32_t stack);

/* Drop blocks, as if they had never fitted, until the accounts are within their room. */
void space_shrink(struct space *space);

#endif /* HEAP_SPACE_H */
