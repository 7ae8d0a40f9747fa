/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names a process's generated code from /tmp/perf-PID.map, which Node, Python, the JVM
 * and others write for perf.
 */
#ifndef HEAP_PERF_MAP_H
#define HEAP_PERF_MAP_H

#include "symbols/names.h"

#include <sys/types.h>

struct perf_map;

/* Call it while the process runs. The file need not be there yet. */
struct perf_map *perf_map_open(pid_t pid);
void perf_map_close(struct perf_map *map);

/* The latest function to have held an address, until the next call; or NULL. */
const struct symbol *perf_map_find(struct perf_map *map, uint64_t address);

#endif /* HEAP_PERF_MAP_H */
