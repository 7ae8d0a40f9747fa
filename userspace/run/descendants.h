/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides whether a run goes on after its process has ended, and lists the descendants
 * that were not watched.
 */
#ifndef RUN_DESCENDANTS_H
#define RUN_DESCENDANTS_H

#include "model/source.h"
#include "run/waiter.h"

struct descendants {
	/* The process whose end would end the run. */
	pid_t awaited;
	/* The first process's session. A descendant that has left it is a daemon. */
	pid_t session;
	/* Wait for every descendant, and not for daemons alone. */
	bool await_all;
	/* The text of the blind spot for unwatched descendants; or NULL. */
	char *note;
};

/* Call it just before the source is opened. */
void descendants_open(struct descendants *descendants,
		      const struct tracking *tracking, bool await_all);
void descendants_close(struct descendants *descendants);

/*
 * Call it when the awaited process has ended. Returns whether the run now waits for a
 * descendant.
 */
bool descendants_await_next(struct descendants *descendants,
			    struct source *source, struct waiter *waiter);

#endif /* RUN_DESCENDANTS_H */
