/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_GAPS_H
#define MEMALLOC_REPORTS_GAPS_H

#include <linux/seq_file.h>

#include "control/sessions.h"

void memalloc_gaps_take(struct memalloc_status *status);
u64 memalloc_gaps_lost(const struct memalloc_status *status);
void memalloc_gaps_show_text(struct seq_file *out,
			     const struct memalloc_status *status);
void memalloc_gaps_show_tagged(struct seq_file *out,
			       const struct memalloc_status *status);

#endif /* MEMALLOC_REPORTS_GAPS_H */
