/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel in a crash dump. Nothing here uses information about the host that reads
 * it.
 */
#ifndef DUMP_DUMP_H
#define DUMP_DUMP_H

#include "dump/file.h"
#include "host/kallsyms.h"
#include "host/types.h"
#include "host/vmcoreinfo.h"
#include "inspect/address_map.h"
#include "model/census.h"

struct dump_paths {
	const char *dump;
	/* NULL, or saved copies to use in place of what the dump has. */
	const char *kallsyms, *btf;
};

/* A slab cache, as summed from struct pages. In a damaged dump, @address can be anything. */
struct dump_cache {
	uint64_t address, objects;
	/* The first frame of one of its slabs. */
	uint64_t pfn;
};

/* All zeroes is a closed one. */
struct dump {
	struct dump_file file;
	struct memory *memory;
	/* Whoever opens the dump also closes these two. */
	struct types *types;
	struct kallsyms *symbols;
	/* The struct pglist_data of each node, if the dump tells where they are. */
	uint64_t *nodes;
	size_t node_count;
	struct dump_cache *caches;
	size_t cache_count;
	/* How many pages of each kind the file lacks. PAGE_ABSENT is of unknown kind. */
	uint64_t unread[PAGE_KINDS];
};

/* Open the file, and fill in @memory's layout. Call dump_close() after a failure too. */
int dump_open(struct dump *dump, const struct dump_paths *paths,
	      struct memory *memory);
void dump_close(struct dump *dump);

/* read.c: read virtual addresses. Missing bytes read as zero. Returns how many were found. */
size_t dump_read(struct dump *dump, uint64_t address, void *buffer,
		 size_t size);
uint64_t dump_word(struct dump *dump, uint64_t address);

/* Read one member at any address. memory_follow() reads only memory of a known kind. */
uint64_t dump_follow(struct dump *dump, uint64_t base, const char *path);

/* The value of a key in the dump's VMCOREINFO; 0 if it is absent. */
static inline uint64_t dump_number(const struct dump *dump, const char *key)
{
	return vmcoreinfo_number(dump->file.vmcoreinfo, key);
}

/* symbols.c: read the kernel's symbols from @path, or else from the dump if it has them. */
int dump_read_symbols(struct dump *dump, const char *path);
void dump_add_module_symbols(struct dump *dump, uint64_t module);

/* pages.c: classify every page by its struct page, and sum up the slabs. */
int dump_read_pages(struct dump *dump);

/* sysfs.c: the names of merged caches, and the modules. It needs the pages' kinds. */
int dump_read_sysfs(struct dump *dump, struct profile *names);

/* totals.c: the plain census. */
void dump_sum_up(struct dump *dump, struct census *census,
		 struct address_map *map);

/* notes.c: the first lines of any census. */
void dump_note(const struct dump *dump, struct census *census);

/* host.c: the machine's nodes, CPUs and RAM; and its name, release and time. */
void dump_describe_machine(struct dump *dump, struct profile *profile);

#endif /* DUMP_DUMP_H */
