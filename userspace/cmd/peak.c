// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc peak": the exact peak memory of a command and its descendants.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "kernel/meter.h"
#include "options/options.h"
#include "output/peak.h"
#include "run/format.h"
#include "run/waiter.h"
#include "run/workload.h"

/* How often finished rows are fetched. The figures do not depend on it. */
#define FETCH_MS 250

#define DEFAULT_PROCESSES 8192
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

struct peak_run {
	const char *output;
	bool json;
	uint64_t max_processes;

	struct outfile file;
	struct waiter waiter;
	struct workload workload;
	struct peak peak;
	int status;
};

static const struct option_spec peak_options[] = {
	{ 'o', "output", "FILE", "also write the report to this file",
	  option_text, offsetof(struct peak_run, output) },
	{ 0, "format", "FORMAT", "text, or json on standard output or in FILE",
	  option_text_or_json, offsetof(struct peak_run, json) },
	{ 0, "max-processes", "N", "processes alive at one time (8192)",
	  option_number, offsetof(struct peak_run, max_processes), 1, 1 << 22 },
	{},
};

static const char usage[] =
	"memalloc peak [OPTION...] [--] COMMAND...\n\n"
	"Run a command, and give the exact peak memory of its process tree on\n"
	"standard error. The exit status is the command's.";

static bool is_in_foreground(void)
{
	int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	bool foreground;

	if (fd < 0)
		return false;
	foreground = tcgetpgrp(fd) == getpgrp();
	close(fd);
	return foreground;
}

/* The command decides whether a signal ends it. A terminal has told it. */
static void pass_signal_on(const struct peak_run *run)
{
	if (run->waiter.signal != SIGINT || !is_in_foreground())
		kill(run->workload.pid, run->waiter.signal);
}

static int follow(struct peak_run *run, struct meter *meter)
{
	enum wake wake;

	if (workload_release(&run->workload)) {
		run->status = errno == ENOENT ? STATUS_NOT_FOUND :
						STATUS_CANNOT_RUN;
		return -1;
	}
	do {
		wake = waiter_wait(&run->waiter,
				   units_monotonic_ms() + FETCH_MS, -1);
		if (wake == WAKE_SIGNAL)
			pass_signal_on(run);
		if (wake == WAKE_ERROR ||
		    (wake == WAKE_DEADLINE && meter_read(meter)))
			return -1;
	} while (wake != WAKE_EXIT);

	if (meter_finish(meter))
		return -1;
	run->status = workload_wait(&run->workload);
	return 0;
}

static int measure(struct peak_run *run, char **command)
{
	struct meter meter = {
		.name = "peak",
		.parse = meter_parse_peak,
		.target = &run->peak,
		.slots = run->max_processes,
		/* Enough for every live process when the command ends. */
		.records = run->max_processes + DEFAULT_PROCESSES,
	};
	int err = -1;

	if (waiter_open(&run->waiter))
		return -1;
	if (!workload_fork(&run->workload, command) &&
	    !waiter_watch(&run->waiter, run->workload.pid) &&
	    !meter_open(&meter)) {
		err = follow(run, &meter);
		meter_close(&meter);
	}
	workload_end(&run->workload);
	waiter_close(&run->waiter);
	return err;
}

static int report(struct peak_run *run)
{
	FILE *file = run->file.stream;
	int err = 0;

	peak_sort(&run->peak);
	if (run->json)
		err = peak_print_json(file ?: stdout, &run->peak, run->status);
	else if (file)
		peak_print_text(file, &run->peak);
	if (!err)
		err = file ? outfile_commit(&run->file) : format_flush(stdout);

	/* Scripts read the last line of standard error, whatever else is. */
	if (run->json)
		peak_print_total(stderr, &run->peak);
	else
		peak_print_text(stderr, &run->peak);
	return err;
}

int cmd_peak(int argc, char **argv)
{
	struct peak_run run = {
		.max_processes = DEFAULT_PROCESSES,
		.status = STATUS_ERROR,
	};
	const struct option_group groups[] = { { peak_options, &run }, {} };
	const struct command_line line = { "peak", usage, groups };
	char **command = options_parse(&line, argc, argv);

	if (!command)
		return STATUS_ERROR;
	if (!*command) {
		log_error("peak needs a command, as in: memalloc peak -- make");
		return STATUS_ERROR;
	}
	if (format_open_output(&run.file, run.output, run.json, AUDIENCE_ALL,
			       command))
		return STATUS_ERROR;

	if (!measure(&run, command) && report(&run))
		run.status = STATUS_ERROR;
	outfile_discard(&run.file);
	peak_clear(&run.peak);
	return run.status;
}
