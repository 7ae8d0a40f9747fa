/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sets the library up, at its constructor or at the first call, whichever comes first.
 */
#ifndef PRELOAD_START_H
#define PRELOAD_START_H

#include "preload/channel.h"

/* The library's own path. */
extern const char *start_library;

bool start_late(void);

/* As channel_is_open(), for a hook that may be the first to be called. */
static inline bool start_is_done(void)
{
	return LOAD(channel_self->number) || start_late();
}

#endif /* PRELOAD_START_H */
