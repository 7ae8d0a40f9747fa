/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_METERS_IO_PROBES_H
#define MEMALLOC_METERS_IO_PROBES_H

#include "hooks/tracepoint.h"

void memalloc_io_get_hooks(struct memalloc_tracepoint *hooks);

#endif /* MEMALLOC_METERS_IO_PROBES_H */
