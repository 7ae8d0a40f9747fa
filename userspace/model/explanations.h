/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the names of a stack's functions suggest about its growth. That may put off a
 * verdict of leak, and never gives one of clean.
 */
#ifndef MODEL_EXPLANATIONS_H
#define MODEL_EXPLANATIONS_H

#include <stdio.h>

#include "model/profile.h"

#define EXPLANATIONS_PATH "/etc/memalloc/explanations"

/* What would make the memory go. */
enum release {
	RELEASE_TIMER,
	RELEASE_RECLAIM,
	/* Reclaim of the page cache that is charged to a removed cgroup. */
	RELEASE_CGROUP,
	RELEASE_PROCESS,
};

struct explanation {
	enum release release;
	/* Of a timer. */
	uint64_t lifetime_ms;
	const char *function, *text;
};

/* The built-in file, explanations.txt. */
extern const char explanations_text[] __attribute__((visibility("hidden")));

/* Add to the built-in ones. @name is for messages. */
int explanations_read(FILE *file, const char *name);

/* The same for EXPLANATIONS_PATH, if that exists. */
int explanations_load(void);

/* NULL if there is none. Of several, the one that was read last. */
const struct explanation *explanations_find(const struct stack *stack,
					    enum release release);

#endif /* MODEL_EXPLANATIONS_H */
