/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a recording in one call.
 */
#ifndef SUPPORT_LOAD_H
#define SUPPORT_LOAD_H

#include "store/recording.h"

/* Open, read and close. */
int recording_load(const char *path, struct selection selection,
		   struct profile *profile, struct origin *origin,
		   struct history *history);

#endif /* SUPPORT_LOAD_H */
