// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Picks the command.
 */
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "cmd/commands.h"

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

static const struct command commands[] = {
	{},
};

int main(int argc, char **argv)
{
	/* One write for each message, so that a workload cannot split it. */
	setvbuf(stderr, NULL, _IOLBF, 0);

	for (const struct command *c = commands; argc > 1 && c->name; c++) {
		if (!strcmp(argv[1], c->name))
			return c->run(argc - 1, argv + 1);
	}
	log_error("name a command");
	return STATUS_ERROR;
}
