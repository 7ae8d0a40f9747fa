/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a lack of memory has done to a run: the records that the module gave up,
 * and the processes that the OOM killer ended.
 */
#ifndef RUN_SHORTAGE_H
#define RUN_SHORTAGE_H

#include "host/oom_kills.h"
#include "model/profile.h"

struct shortage {
	/* The command takes --sample-bytes, and these words follow its options. */
	bool can_sample;
	char *const *operands;
	struct oom_kills kills;
	/* How many of those a report has been given. */
	uint64_t noted_kills;
	bool has_cost_records;
};

/* Count from now. */
void shortage_open(struct shortage *shortage);

/* Add the kills to a reading's blind spots, and advice to that of low memory. */
void shortage_note(struct shortage *shortage, struct profile *profile);

/* A command that would make at most this many records, for the caller to free. */
char *shortage_command(const struct shortage *shortage,
		       const struct profile *profile, uint64_t records);

/* Warn of the kills that no report has named. Returns whether there was a shortage. */
bool shortage_close(struct shortage *shortage);

#endif /* RUN_SHORTAGE_H */
