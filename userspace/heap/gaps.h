/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says which programs and functions go unseen. */
#ifndef HEAP_GAPS_H
#define HEAP_GAPS_H

#include "heap/collector.h"
#include "model/profile.h"

/*
 * Under the collector's lock: add the blind spots to the profile. Returns a bit for
 * each allocator whose releases may have been missed.
 */
unsigned int gaps_note(struct collector *collector, struct profile *profile);

#endif /* HEAP_GAPS_H */
