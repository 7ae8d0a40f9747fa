/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine that is inspected: its memory, types and symbols. It is the running host
 * or a crash dump.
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
	/* Gives the symbol at an address. NULL if the symbols cannot be read. */
	struct symbolizer *symbolizer;
	bool holds_module;
	/* A signal that it receives interrupts the reading. */
	struct waiter *waiter;
	uint64_t next_progress_ms;
	/* The map from the latest machine_map_memory(). */
	struct address_map map;
	bool has_map;
	/* The reader's priority before machine_map_memory() lowered it. */
	int priority;
};

/* --threads. It is parsed into a uint64_t. */
extern const struct option_spec machine_options[];

/* After this, only pageflags_read() works. With 0 @threads, there is one for every 8 CPUs. */
void machine_init(struct machine *machine, struct waiter *waiter,
		  uint64_t threads);

/*
 * Whether the host can spare the memory for a map and its passes, plus @more bytes. If
 * so, the index gets a part of what is left. Sets the bytes @needed, and those it can
 * @spare.
 */
bool machine_fits(struct machine *machine, uint64_t more, uint64_t *needed,
		  uint64_t *spare);

/*
 * Open /proc/kcore and BTF, unless the host cannot spare the memory for a map. Call
 * machine_close() after a failure too.
 */
int machine_open(struct machine *machine);

/*
 * For a crash dump, this replaces machine_open(), machine_find_names() and
 * machine_map_memory(). It also gives @profile the dump's host, release and time.
 */
int machine_open_dump(struct machine *machine, const struct dump_paths *paths,
		      struct profile *profile);

/* Set @symbolizer, from /proc/kallsyms or else from the module, if that is loaded already. */
void machine_find_names(struct machine *machine);

/* Classify the pages as they are now, and build a new map. It lowers the reader's priority. */
int machine_map_memory(struct machine *machine, struct profile *names);

void machine_restore_priority(const struct machine *machine);

/* Free the map and the pages' kinds, and restore the priority. */
void machine_close_map(struct machine *machine);

void machine_close(struct machine *machine);

#endif /* RUN_MACHINE_H */
