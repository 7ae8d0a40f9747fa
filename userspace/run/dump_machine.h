/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine whose memory is a crash dump, in place of the one that the reader runs on.
 */
#ifndef RUN_DUMP_MACHINE_H
#define RUN_DUMP_MACHINE_H

#include "dump/dump.h"
#include "run/machine.h"

/*
 * In place of machine_open(), machine_find_names() and machine_map_memory(). It also gives
 * @profile the dump's host, release and time. Close all three after a failure too.
 */
int dump_machine_open(struct machine *machine, struct dump *dump,
		      const struct dump_paths *paths, struct address_map *map,
		      struct profile *profile);

#endif /* RUN_DUMP_MACHINE_H */
