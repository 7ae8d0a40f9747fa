// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Short shifts on a schedule find a steady leak, even one too slow to show in the host's
 * totals. When the kernel's memory does grow, a shift of a whole window begins, to
 * catch a leak that is fast or comes in rare bursts.
 */
#include "model/shifts.h"

#include <sys/param.h>

#include "base/units.h"

/*
 * It takes 90 minutes of tracking to find a leak of 1 MB an hour. One that begins in the
 * last 90 minutes of a shift must wait for the next, and the longest rest is chosen so
 * that it is still found within a day. On average, the service tracks a tenth of the time.
 */
#define SHIFT_HOURS 2
#define REST_HOURS_MIN 16
#define REST_HOURS_MAX 21
#define FOLLOW_HOURS 1
#define PERIOD_HOURS 0.25
#define MARGIN_BYTES (32 * MIB)
#define RAM_PER_MARGIN 200

static uint64_t after(const struct shifts *shifts, uint64_t now_ms,
		      double hours)
{
	return now_ms + (uint64_t)((double)shifts->window_ms * hours / 24);
}

static void work_until(struct shifts *shifts, uint64_t end_ms)
{
	shifts->shift_end_ms = MAX(shifts->shift_end_ms, end_ms);
	shifts->rest_end_ms = 0;
}

void shifts_begin(struct shifts *shifts, uint64_t now_ms)
{
	work_until(shifts, after(shifts, now_ms, SHIFT_HOURS));
}

void shifts_note_leak(struct shifts *shifts, uint64_t now_ms)
{
	work_until(shifts, after(shifts, now_ms, FOLLOW_HOURS));
}

/* The threshold never falls, so a peak that comes every day starts a long shift only once. */
static void end_period(struct shifts *shifts, uint64_t now_ms)
{
	int64_t margin =
		(int64_t)(MARGIN_BYTES + shifts->ram_bytes / RAM_PER_MARGIN);

	if (shifts->threshold_bytes &&
	    shifts->floor_bytes <= shifts->threshold_bytes)
		return;
	if (shifts->threshold_bytes)
		work_until(shifts, now_ms + shifts->window_ms);
	shifts->threshold_bytes = shifts->floor_bytes + margin;
}

void shifts_note_size(struct shifts *shifts, uint64_t now_ms, int64_t bytes)
{
	shifts->floor_bytes = MIN(shifts->floor_bytes, bytes);
	if (now_ms < shifts->period_end_ms)
		return;
	if (shifts->period_end_ms)
		end_period(shifts, now_ms);
	shifts->period_end_ms = after(shifts, now_ms, PERIOD_HOURS);
	shifts->floor_bytes = bytes;
}

/* Rests have random lengths, so that a daily job cannot always run during one. */
bool shifts_is_on(struct shifts *shifts, uint64_t now_ms, double chance)
{
	if (now_ms >= shifts->shift_end_ms && !shifts->rest_end_ms)
		shifts->rest_end_ms =
			after(shifts, now_ms,
			      REST_HOURS_MIN + chance * (REST_HOURS_MAX -
							 REST_HOURS_MIN));
	if (shifts->rest_end_ms && now_ms >= shifts->rest_end_ms)
		shifts_begin(shifts, now_ms);
	return !shifts->rest_end_ms;
}
