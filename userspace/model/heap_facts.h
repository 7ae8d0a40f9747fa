/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The notes in profile->heap. These names are in recordings and in JSON.
 */
#ifndef MODEL_HEAP_FACTS_H
#define MODEL_HEAP_FACTS_H

#include "model/profile.h"

/* "preload", "uprobes" or "both". All the others are numbers. */
#define HEAP_METHOD "method"
#define HEAP_PEAK_MS "peak_ms"

/* One process, when it was largest: what it had gained since the tracking began. */
#define HEAP_RESIDENT_PID "resident_pid"
#define HEAP_RESIDENT_BLOCKS "resident_blocks_bytes"
#define HEAP_RESIDENT_SLACK "resident_slack_bytes"
#define HEAP_RESIDENT_FILES "resident_files_bytes"
#define HEAP_RESIDENT_SHARED "resident_shared_bytes"
#define HEAP_RESIDENT_STACKS "resident_stacks_bytes"

void heap_facts_set(struct profile *profile, const char *name, int64_t value);

/* 0 if there is no such note. */
int64_t heap_facts_get(const struct profile *profile, const char *name);

/* Whether counts->temporaries is known. */
bool heap_facts_has_temporaries(const struct profile *profile);

/* The facts and the totals as lines for people, to be freed. NULL if there are none. */
char *heap_facts_describe(const struct profile *profile);

#endif /* MODEL_HEAP_FACTS_H */
