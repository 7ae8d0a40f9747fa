/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_COUNTS_H
#define MEMALLOC_HEAP_COUNTS_H

#include "heap/session.h"

int memalloc_heap_counts_read(struct heap_session *session,
			      struct memalloc_heap_counts __user *argument);
int memalloc_heap_counts_lives(struct heap_session *session,
			       void __user *argument);
int memalloc_heap_counts_habits(struct heap_session *session,
				void __user *argument);
int memalloc_heap_counts_pids(struct heap_session *session,
			      void __user *argument);
int memalloc_heap_counts_stack(struct heap_session *session,
			       struct memalloc_heap_stack __user *argument);

#endif /* MEMALLOC_HEAP_COUNTS_H */
