/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that the OOM killer ends, on the host or in any cgroup.
 */
#ifndef HOST_OOM_KILLS_H
#define HOST_OOM_KILLS_H

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is a closed one. */
struct oom_kills {
	/* Since it was opened, as of the latest update. */
	uint64_t count;

	/* Private. */
	bool is_open;
	uint64_t count_at_open;
	int log_fd;
	/* Of those that the kernel's log has named: how many, and their list. */
	uint64_t named;
	char *names;
};

void oom_kills_open(struct oom_kills *kills);
void oom_kills_update(struct oom_kills *kills);
void oom_kills_close(struct oom_kills *kills);

/* Take the victim's name from a record of /dev/kmsg, if that tells of a kill. */
void oom_kills_parse(struct oom_kills *kills, const char *record);

/* A sentence without its full stop, for the caller to free. */
char *oom_kills_describe(const struct oom_kills *kills);

#endif /* HOST_OOM_KILLS_H */
