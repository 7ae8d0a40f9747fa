/* SPDX-License-Identifier: GPL-2.0 */
/* The files that report on kernel tracking. */
#ifndef MEMALLOC_REPORTS_REPORTS_H
#define MEMALLOC_REPORTS_REPORTS_H

#include "base/file.h"

extern const struct memalloc_file memalloc_top_file;
extern const struct memalloc_file memalloc_status_file;
extern const struct memalloc_file memalloc_modules_file;
extern const struct memalloc_file memalloc_caches_file;
extern const struct memalloc_file memalloc_cgroups_file;
extern const struct memalloc_file memalloc_commands_file;
extern const struct memalloc_file memalloc_snapshot_file;
extern const struct memalloc_file memalloc_slab_file;
extern const struct memalloc_file memalloc_pages_file;
extern const struct memalloc_file memalloc_allocations_file;
extern const struct memalloc_file memalloc_layout_file;
extern const struct memalloc_file memalloc_records_file;

#endif /* MEMALLOC_REPORTS_REPORTS_H */
