// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives inspect/ the memory of a dump. Types, names and progress work as on a
 * running machine.
 */
#include "run/dump_machine.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* A piece may span pages that the dump lacks. The rest of it is still worth having. */
static bool read_memory(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	return dump_read(((struct machine *)memory)->dump, address, buffer,
			 size);
}

/* No page of a dump changes its kind. */
static void read_kinds(struct memory *memory, uint64_t pfn, uint8_t *kinds)
{
}

/* Under a limit, locked memory would run out, so only a user who has none locks it. */
static void guard_contents(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	if (!setrlimit(RLIMIT_MEMLOCK,
		       &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }))
		mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
}

int dump_machine_open(struct machine *machine, struct dump *dump,
		      const struct dump_paths *paths, struct address_map *map,
		      struct profile *profile)
{
	struct memory *memory = &machine->memory;
	static struct memory_ops ops;
	int err;

	ops = *memory->ops;
	ops.read = read_memory;
	ops.read_kinds = read_kinds;
	memory->ops = &ops;
	machine->dump = dump;
	guard_contents();
	err = dump_open(dump, paths, memory);
	machine->types = dump->types;
	machine->namer = &dump->symbols->namer;
	if (err || dump_read_pages(dump) || dump_read_sysfs(dump, profile))
		return -1;
	dump_describe_machine(dump, profile);
	if (machine_require_room(machine, 0))
		return -1;
	return address_map_open(map, memory, profile);
}
