/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions that only pass a request for memory on, and so own none of it.
 */
#ifndef HEAP_WRAPPERS_H
#define HEAP_WRAPPERS_H

#include "model/profile.h"

/* @more are the user's patterns, parted by commas; or NULL. */
bool wrappers_have(const struct frame *frame, const char *mangled,
		   const char *more);

#endif /* HEAP_WRAPPERS_H */
