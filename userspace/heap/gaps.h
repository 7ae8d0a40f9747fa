/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says which of an image's functions go unseen. */
#ifndef HEAP_GAPS_H
#define HEAP_GAPS_H

#include "heap/server.h"
#include "model/profile.h"

/*
 * Add each image's blind spot to the profile. Returns a bit for each allocator
 * whose releases may have been missed.
 */
unsigned int gaps_note(struct server *server, struct profile *profile);

#endif /* HEAP_GAPS_H */
