/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a recording: a package, or its bare database.
 */
#ifndef STORE_RECORDING_H
#define STORE_RECORDING_H

#include <stdio.h>

#include "model/history.h"
#include "model/origin.h"
#include "symbols/lines.h"

/* The command that records statistics, and their attachment. */
#define RECORDING_KMEM "kmem"

/* What to read. All zeroes is everything, at the last interval. */
struct selection {
	struct moment moment;
	/* Unless NULL, only the memory that this module holds. */
	const char *module;
	/* The same for this cgroup, and those below it. */
	const char *cgroup;
	/* Unless NULL, it gives the frames their files and lines. */
	struct lines *lines;
};

static inline bool selection_is_whole(struct selection selection)
{
	return selection.moment.kind == MOMENT_LAST && !selection.module &&
	       !selection.cgroup;
}

struct recording;

/* The path must last until recording_close(). */
struct recording *recording_open(const char *path);
/* For a database that was just written and closed: no journal belongs to it. */
struct recording *recording_open_own(const char *path);
void recording_close(struct recording *recording);

/* For a bare database: its bytes, which need no journal. The close closes it. */
FILE *recording_file(struct recording *recording);

/* The caller frees the text. Returns NULL if there is none of this name. */
char *recording_attachment(struct recording *recording, const char *name);

/* The text of memalloc kmem, to be freed. Logs why there is none. */
char *recording_statistics(struct recording *recording, bool *complete);

bool recording_has_intervals(struct recording *recording);

/*
 * Describe the run, and give the profile its machine, its incidents and the time of
 * the last interval. It fails in silence if there is no interval.
 */
int recording_outline(struct recording *recording, struct profile *profile,
		      struct origin *origin);

/*
 * Bring a new profile to the interval nearest to the moment, and describe the
 * run. Unless NULL, the history gets the intervals up to there.
 */
int recording_read(struct recording *recording, struct selection selection,
		   struct profile *profile, struct origin *origin,
		   struct history *history);

#endif /* STORE_RECORDING_H */
