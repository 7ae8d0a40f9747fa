/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_PROBES_H
#define MEMALLOC_HEAP_PROBES_H

#include "heap/session.h"

int memalloc_heap_probes_place(struct heap_session *session,
			       struct heap_image *image,
			       const struct memalloc_heap_load *load);
void memalloc_heap_probes_remove_all(struct heap_session *session);

#endif /* MEMALLOC_HEAP_PROBES_H */
