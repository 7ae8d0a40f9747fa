/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With --shifts: when the service tracks, and when it rests with no hook attached. All its times
 * are shares of the window, and the comments give them for a window of a day.
 */
#ifndef MODEL_SHIFTS_H
#define MODEL_SHIFTS_H

#include <stdbool.h>
#include <stdint.h>

/* Set the first two, and call shifts_begin(). */
struct shifts {
	uint64_t window_ms;
	uint64_t ram_bytes;

	/* Private. A rest's end is 0 until it has begun. */
	uint64_t shift_end_ms, rest_end_ms;
	/* The kernel's least size in this period. Above the threshold, it starts a long shift. */
	uint64_t period_end_ms;
	int64_t floor_bytes, threshold_bytes;
};

/* Tracking has begun, from zero, and gets a whole shift. */
void shifts_begin(struct shifts *shifts, uint64_t now_ms);

/* Extend the shift, so that tracking goes on for as long as the leak does. */
void shifts_note_leak(struct shifts *shifts, uint64_t now_ms);

/* Pass the size of the kernel's unreclaimable memory at each reading, also in a rest. */
void shifts_note_size(struct shifts *shifts, uint64_t now_ms, int64_t bytes);

/* @chance, from 0 to 1, decides how long a rest that begins now will be. */
bool shifts_is_on(struct shifts *shifts, uint64_t now_ms, double chance);

#endif /* MODEL_SHIFTS_H */
