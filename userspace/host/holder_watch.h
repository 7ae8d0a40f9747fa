/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows who holds the host's memory, from one reading of the service to the next.
 */
#ifndef HOST_HOLDER_WATCH_H
#define HOST_HOLDER_WATCH_H

#include "host/inventory.h"
#include "model/profile.h"

/* All zeroes is a new one. */
struct holder_watch {
	/* The result of the latest reading. Its strings last until the next. */
	struct host_memory host;

	/* Private. */
	struct survey survey;
	struct baseline *baselines;
	struct map baseline_map;
	uint64_t read_ms, period_end_ms;
	/* The least memory without a known holder since all processes were last visited. */
	int64_t unexplained_bytes;
	/* The readings that must pass before the next survey of each kind. */
	int64_t survey_wait, full_survey_wait;
};

/* After a slow survey, the next few calls do nothing, unless @is_urgent. */
int holder_watch_read(struct holder_watch *watch, bool is_urgent);
void holder_watch_free(struct holder_watch *watch);

#endif /* HOST_HOLDER_WATCH_H */
