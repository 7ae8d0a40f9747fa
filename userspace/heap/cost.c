// SPDX-License-Identifier: GPL-2.0-or-later
/* Traps and their handlers are system time, so they show as a rise in its share. */
#include "heap/cost.h"

#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "host/sysfile.h"

#define PERIOD_MS 1000
#define LARGE_SHARE 0.2
/* The estimate is too rough to claim more. */
#define SHARE_MAX 0.95
/* A target that is mostly idle, or seldom allocates, is not held up. */
#define BUSY_SHARE 0.05
#define BUSY_EVENTS 1000

static void add_times(struct cost *cost, pid_t pid)
{
	struct sysfile file = sysfile_open("/proc/%d/stat", pid);
	unsigned long user, system;

	while (sysfile_next(&file)) {
		const char *name_end = strrchr(file.line, ')');

		if (name_end &&
		    sscanf(name_end,
			   ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %lu %lu",
			   &user, &system) == 2) {
			cost->user_ticks += user;
			cost->system_ticks += system;
		}
	}
}

void cost_look(struct cost *cost, const struct pids *pids, uint64_t events)
{
	struct cost before = *cost;
	double system, all, share, seconds;

	if (cost->has_warned ||
	    units_monotonic_ms() < cost->time_ms + PERIOD_MS)
		return;
	*cost = (struct cost){ .events = events,
			       .time_ms = units_monotonic_ms(),
			       .usual_share = before.usual_share };
	for (size_t i = 0; i < pids->count; i++)
		add_times(cost, pids->items[i]);
	system = (double)cost->system_ticks - (double)before.system_ticks;
	all = system + (double)cost->user_ticks - (double)before.user_ticks;
	seconds = (double)(cost->time_ms - before.time_ms) / MS_PER_SECOND;
	/* A process that has only just begun has spent its time in exec. */
	if (!before.time_ms && all >= (double)sysconf(_SC_CLK_TCK))
		cost->usual_share = system / all;
	if (!before.time_ms || events < before.events + BUSY_EVENTS ||
	    all <= BUSY_SHARE * seconds * (double)sysconf(_SC_CLK_TCK))
		return;
	/* The program's own system time has shrunk along with its user time. */
	share = fmin((system / all - cost->usual_share) /
			     (1 - cost->usual_share),
		     SHARE_MAX);
	cost->has_warned = share >= LARGE_SHARE && cost->usual_share < 1;
	if (cost->has_warned)
		log_warning(
			"tracking takes about %.0f%% of the CPU time of the processes that allocate. Launch the program with memalloc if you can; otherwise watch briefly (--duration), or only one worker (--pid)",
			100 * share);
}
