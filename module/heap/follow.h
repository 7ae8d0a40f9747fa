/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_FOLLOW_H
#define MEMALLOC_HEAP_FOLLOW_H

#include "heap/session.h"

int memalloc_heap_follow_start(struct heap_session *session);
int memalloc_heap_follow(struct heap_session *session, pid_t number,
			 enum memalloc_heap_moment moment);
void memalloc_heap_follow_stop(struct heap_session *session);

#endif /* MEMALLOC_HEAP_FOLLOW_H */
