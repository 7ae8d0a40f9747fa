// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the nodes, CPUs, name and time of the dumped machine. Without
 * CONFIG_KALLSYMS_ALL variables have no symbols, so most of that stays unknown.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "dump/dump.h"

#define CPUS_MAX 8192
#define NODES_MAX 1024
#define WORD_BITS 64

static bool has_bit(struct dump *dump, uint64_t bitmap, uint64_t bit)
{
	return dump_word(dump, bitmap + bit / WORD_BITS * WORD) >>
		       bit % WORD_BITS &
	       1;
}

static void find_nodes(struct dump *dump)
{
	uint64_t online = dump_number(dump, "SYMBOL(node_online_map)");
	uint64_t bits = dump_number(dump, "SIZE(nodemask_t)") * 8;
	uint64_t only = dump_number(dump, "SYMBOL(contig_page_data)");
	uint64_t table = dump_number(dump, "SYMBOL(node_data)") ?:
				 kallsyms_address(dump->symbols, "node_data");

	for (uint64_t node = 0; node < MIN(bits, NODES_MAX); node++) {
		if (!has_bit(dump, online, node))
			continue;
		dump->memory->node_count = node + 1;
		if (only || table)
			*ARRAY_APPEND(dump->nodes, dump->node_count) =
				only ?: dump_word(dump, table + node * WORD);
	}
}

/* Without the nodes, count the classified pages, which leaves out a crash kernel's memory. */
static void sum_ram(struct dump *dump)
{
	struct memory *memory = dump->memory;
	uint64_t present = 0;

	for (size_t i = 0; i < dump->node_count; i++)
		present += dump_follow(dump, dump->nodes[i],
				       "pglist_data.node_present_pages");
	if (!present || present > pages_end(&memory->pages)) {
		present = dump->unread[PAGE_ABSENT];
		for (int kind = PAGE_FREE; kind < PAGE_KINDS; kind++)
			present += memory->pages.counts[kind];
	}
	memory->ram_bytes = present * memory->page_size;
}

/* The per-CPU variables of modules begin where the kernel's own end. */
static void find_cpus(struct dump *dump)
{
	const struct kallsyms *symbols = dump->symbols;
	uint64_t offsets = kallsyms_address(symbols, "__per_cpu_offset");
	uint64_t possible = kallsyms_address(symbols, "__cpu_possible_mask");
	uint32_t count =
		dump_word(dump, kallsyms_address(symbols, "nr_cpu_ids"));
	struct memory *memory = dump->memory;

	memory->percpu_landmark = kallsyms_address(symbols, "__per_cpu_end");
	for (uint64_t cpu = 0; offsets && cpu < MIN(count, CPUS_MAX); cpu++) {
		if (has_bit(dump, possible, cpu))
			*ARRAY_APPEND(memory->cpu_offsets, memory->cpu_count) =
				dump_word(dump, offsets + cpu * WORD);
	}
}

/* CRASHTIME is set only after a crash. Otherwise read the timekeeper. 0 if that fails too. */
static uint64_t find_seconds(struct dump *dump)
{
	static const char *const clocks[][2] = {
		{ "timekeeper_data", "tk_data.timekeeper.xtime_sec" },
		{ "tk_core", "tk_data.timekeeper.xtime_sec" },
		{ "shadow_timekeeper", "timekeeper.xtime_sec" },
	};
	uint64_t seconds = dump_number(dump, "CRASHTIME");

	for (size_t i = 0; i < ARRAY_SIZE(clocks) && !seconds; i++)
		seconds = dump_follow(
			dump, kallsyms_address(dump->symbols, clocks[i][0]),
			clocks[i][1]);
	return seconds;
}

static const char *read_name(struct dump *dump, struct profile *profile,
			     const char *path)
{
	char name[sizeof(((struct utsname *)NULL)->release)] = "";

	dump_read(dump,
		  dump_number(dump, "SYMBOL(init_uts_ns)") +
			  types_field(dump->types, path).offset,
		  name, sizeof(name) - 1);
	return profile_intern(profile, name);
}

void dump_describe_machine(struct dump *dump, struct profile *profile)
{
	find_nodes(dump);
	sum_ram(dump);
	find_cpus(dump);
	profile->hostname =
		read_name(dump, profile, "uts_namespace.name.nodename");
	profile->kernel_release =
		read_name(dump, profile, "uts_namespace.name.release");
	profile->time_ms = find_seconds(dump) * MS_PER_SECOND;
}
