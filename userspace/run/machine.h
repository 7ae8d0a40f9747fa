/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * This machine's memory, put together from all that tells of it.
 */
#ifndef RUN_MACHINE_H
#define RUN_MACHINE_H

#include "host/kallsyms.h"
#include "host/kcore.h"
#include "host/types.h"
#include "inspect/atlas.h"
#include "run/waiter.h"

struct machine {
	struct memory memory;
	struct kcore kcore;
	/* NULL, or what is read in place of that. */
	struct dump *dump;
	struct types *types;
	/* NULL if nothing will name addresses. */
	struct namer *namer;
	bool holds_module;
	/* A signal to it stops the reading. */
	struct waiter *waiter;
	uint64_t next_look_ms;
};

/* Enough for pageflags_read(). */
void machine_init(struct machine *machine, struct waiter *waiter);

/* The reader's memory that a survey takes, with its passes and its names. */
uint64_t machine_survey_bytes(const struct machine *machine);

/*
 * Make the rest of the memory's calls work, unless the host cannot spare enough for
 * a survey. Close it after a failure too.
 */
int machine_open(struct machine *machine);

/* Find a namer. It uses the module only if that is loaded already. */
void machine_find_names(struct machine *machine);

/* Sort the pages as they are now, and open the atlas anew. It lowers the priority. */
int machine_survey(struct machine *machine, struct atlas *atlas,
		   struct profile *names);

void machine_close(struct machine *machine);

#endif /* RUN_MACHINE_H */
