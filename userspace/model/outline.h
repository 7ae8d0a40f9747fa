/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A rough verdict for a recording that has none, and no ages to judge by.
 */
#ifndef MODEL_OUTLINE_H
#define MODEL_OUTLINE_H

#include "model/profile.h"

#define OUTLINE_POINTS_MIN 4
#define OUTLINE_POINTS_MAX 32

struct outline {
	/* A stack's outstanding bytes at even steps. */
	const uint64_t *bytes;
	size_t count;
	/* At the last reading. */
	struct counts counts;
	enum memory_class class;
};

/* VERDICT_NONE if it may be growing, but does not stand clear of its noise. */
enum verdict outline_judge(const struct outline *outline);

#endif /* MODEL_OUTLINE_H */
