// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Picks the command.
 */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "host/limits.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct command commands[] = {
	{ "leaks", cmd_leaks,
	  "rank stacks by growth, and say which are leaks" },
	{ "check", cmd_check, "fail if a command leaks kernel memory" },
	{ "doctor", cmd_doctor,
	  "say who holds the memory, and what to run next" },
	{ "census", cmd_census, "name the memory that is there already" },
	{ "kmem", cmd_kmem, "statistics of the slab and page allocators" },
	{ "peak", cmd_peak, "the exact peak memory of a process tree" },
	{ "io", cmd_io, "block traffic, with swap and direct reclaim apart" },
	{ "report", cmd_report, "export a recording, or the live tracking" },
	{ "diff", cmd_diff, "rank what grew between two recordings" },
	{ "service", cmd_service, "track for good, as memalloc.service does" },
	{ "cost", cmd_cost, "measure what tracking costs on this host" },
	{},
};

static int run_main_command(int argc, char **argv)
{
	static char usage[2048];
	FILE *out = alloc_check(fmemopen(usage, sizeof(usage), "w"));

	fputs("Usage: memalloc [OPTION...] [-p PID | [--] WORKLOAD...]\n"
	      "       memalloc COMMAND [--help | ARGUMENT...]\n"
	      "Show the code that holds memory: the kernel's, or a process's heap.\n"
	      "\nCommands:\n",
	      out);
	for (const struct command *c = commands; c->name; c++)
		fprintf(out, "  %-8s %s\n", c->name, c->summary);
	fclose(out);
	return cmd_top(argc, argv, usage);
}

int main(int argc, char **argv)
{
	/* One write for each message, so that a workload cannot split it. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	limits_init();

	for (const struct command *c = commands; argc > 1 && c->name; c++) {
		if (!strcmp(argv[1], c->name))
			return c->run(argc - 1, argv + 1);
	}
	return run_main_command(argc, argv);
}
