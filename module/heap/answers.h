/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_ANSWERS_H
#define MEMALLOC_HEAP_ANSWERS_H

#include "heap/session.h"

void memalloc_heap_answer(struct heap_session *session,
			  struct heap_process *process,
			  struct heap_thread *thread,
			  struct memalloc_question __user *asked);

#endif /* MEMALLOC_HEAP_ANSWERS_H */
