/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_SURVEY_H
#define MEMALLOC_HEAP_SURVEY_H

#include "heap/session.h"

void memalloc_heap_survey(struct heap_session *session, struct mm_struct *mm);
void memalloc_heap_survey_all(struct heap_session *session);
void memalloc_heap_survey_keep_patches(struct heap_session *session);
int memalloc_heap_survey_gaps(struct heap_session *session,
			      struct memalloc_heap_gaps __user *argument);

#endif /* MEMALLOC_HEAP_SURVEY_H */
