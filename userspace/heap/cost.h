/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Warns if breakpoints take much of a target's time. */
#ifndef HEAP_COST_H
#define HEAP_COST_H

#include "model/source.h"

/* All zeroes to begin with. */
struct cost {
	/* At the last look: the processes' clock ticks, and how many events had come. */
	uint64_t user_ticks, system_ticks, events, time_ms;
	/* The kernel's share of their time before the tracking. */
	double usual_share;
	bool has_warned;
};

/* Call it before the first breakpoint is hit, and often after that. */
void cost_look(struct cost *cost, const struct pids *pids, uint64_t events);

#endif /* HEAP_COST_H */
