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
	/* For suggesting a command: whether this one takes --sample-bytes, and its operands. */
	bool can_sample;
	char *const *operands;
	struct oom_kills kills;
	/* How many of the kills a report has shown. */
	uint64_t noted_kills;
	bool has_lost_records;
};

/* Start counting kills. */
void shortage_open(struct shortage *shortage);

/*
 * Add a blind spot for any kills. If there is one for low memory, add a command with
 * sampling to it.
 */
void shortage_note(struct shortage *shortage, struct profile *profile);

/* A command that samples, so as to make at most this many records. The caller frees it. */
char *shortage_command(const struct shortage *shortage,
		       const struct profile *profile, uint64_t records);

/* Warn of the kills that no report has named. Returns whether there was a shortage. */
bool shortage_close(struct shortage *shortage);

#endif /* RUN_SHORTAGE_H */
