/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * This machine's memory, put together from all that tells of it.
 */
#ifndef RUN_MACHINE_H
#define RUN_MACHINE_H

#include "dump/dump.h"
#include "host/kallsyms.h"
#include "host/kcore.h"
#include "host/types.h"
#include "inspect/address_map.h"
#include "options/options.h"
#include "run/waiter.h"

struct machine {
	struct memory memory;
	struct kcore kcore;
	/* If it is open, it is read in place of /proc/kcore. */
	struct dump dump;
	struct types *types;
	/* NULL if nothing will name addresses. */
	struct namer *namer;
	bool holds_module;
	/* A signal to it stops the reading. */
	struct waiter *waiter;
	uint64_t next_look_ms;
	/* Of the memory as it was at the latest machine_map_memory(). */
	struct address_map map;
	bool has_map;
	/* From before the survey. */
	int priority;
};

/* --threads. Its target is a uint64_t. */
extern const struct option_spec machine_options[];

/* Enough for pageflags_read(). With 0 @threads, a small share of the CPUs is used. */
void machine_init(struct machine *machine, struct waiter *waiter,
		  uint64_t threads);

/*
 * Whether the host can spare the memory for a survey with its passes, and @more. If
 * so, the index gets a part of the rest. Sets what is needed, and what can be spared.
 */
bool machine_make_room(struct machine *machine, uint64_t more, uint64_t *needed,
		       uint64_t *spare);

/*
 * Make the rest of the memory's calls work, unless the host cannot spare enough for
 * a survey. Close it after a failure too.
 */
int machine_open(struct machine *machine);

/*
 * For a crash dump, this replaces machine_open(), machine_find_names() and
 * machine_map_memory(). It also gives @profile the dump's host, release and time.
 */
int machine_open_dump(struct machine *machine, const struct dump_paths *paths,
		      struct profile *profile);

/* Find a namer. It uses the module only if that is loaded already. */
void machine_find_names(struct machine *machine);

/* Sort the pages as they are now, and open the atlas anew. It lowers the priority. */
int machine_map_memory(struct machine *machine, struct profile *names);

void machine_restore_priority(const struct machine *machine);

/* Close the atlas, forget the pages, and go back to the priority from before. */
void machine_close_map(struct machine *machine);

void machine_close(struct machine *machine);

#endif /* RUN_MACHINE_H */
