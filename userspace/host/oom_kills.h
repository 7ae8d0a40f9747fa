/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that the OOM killer ends, on the host or in any cgroup.
 */
#ifndef HOST_OOM_KILLS_H
#define HOST_OOM_KILLS_H

#include <stdbool.h>
#include <stddef.h>

#include "model/incident.h"

/* All zeroes is a closed one. */
struct oom_kills {
	/* The kills since it was opened or cleared, as of the latest update. */
	uint64_t count;
	/* Details from the kernel's log, for the first of those kills. */
	struct incident *named;
	size_t named_count;

	/* Private. */
	bool is_open;
	uint64_t count_before;
	int log_fd;
	/* What the log has said so far of the next kill. */
	struct incident next;
	uint64_t usage_bytes, file_bytes;
};

void oom_kills_open(struct oom_kills *kills);
void oom_kills_update(struct oom_kills *kills);
/* Forget the kills so far, and count from zero. */
void oom_kills_clear(struct oom_kills *kills);
void oom_kills_close(struct oom_kills *kills);

/* Take in a record of /dev/kmsg, if it is a part of the OOM killer's report. */
void oom_kills_parse(struct oom_kills *kills, const char *record);

/* A sentence without its full stop, for the caller to free. */
char *oom_kills_describe(const struct oom_kills *kills);

#endif /* HOST_OOM_KILLS_H */
