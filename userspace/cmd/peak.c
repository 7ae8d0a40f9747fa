// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc peak": the exact peak memory of a command and its descendants.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "kernel/meter.h"
#include "options/options.h"
#include "output/peak.h"
#include "run/run.h"

/* How often finished rows are fetched. The figures do not depend on it. */
#define FETCH_MS 250

#define DEFAULT_PROCESSES 8192
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define FIELD(name) offsetof(struct peak_run, name)

struct peak_run {
	struct run run;
	struct meter meter;
	struct peak peak;
};

static const struct option_spec peak_options[] = {
	{ 'o', "output", "FILE", "also write the report to this file",
	  option_text, FIELD(run.options.sink.output) },
	{ 0, "format", "FORMAT", "text, or json on standard output or in FILE",
	  option_format, FIELD(run.options.sink.format), 0, FORMAT_JSON },
	{ 0, "max-processes", "N",
	  "the most processes alive at one time (8192)", option_number,
	  FIELD(meter.slots), 1, 1 << 22 },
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

static int fetch(void *context)
{
	struct peak_run *tree = context;
	struct run *run = &tree->run;

	run->is_last = run->wake == WAKE_EXIT;
	/*
	 * Pass the signal on, and let the command decide whether to end. Ctrl+C at a
	 * terminal has reached it already.
	 */
	if (run->wake == WAKE_SIGNAL &&
	    (run->waiter.signal != SIGINT || !is_in_foreground()))
		kill(run->workload.pid, run->waiter.signal);
	return run->is_last ? meter_finish(&tree->meter) :
			      meter_read(&tree->meter);
}

static int measure(struct peak_run *tree, char **command)
{
	int err;

	if (!*command)
		return log_error(
			"peak needs a command, as in: memalloc peak -- make");
	/* Enough for every live process when the command ends. */
	tree->meter.records = tree->meter.slots + DEFAULT_PROCESSES;
	if (run_open(&tree->run, "peak", command) || meter_open(&tree->meter))
		return -1;
	err = run_loop(&tree->run, WAIT_FOREVER, FETCH_MS, fetch, tree);
	meter_close(&tree->meter);
	return err;
}

/* Closes the run, and returns the exit status. */
static int report(struct run *run, struct peak *peak)
{
	bool json = run->options.sink.format == FORMAT_JSON;
	int status = workload_wait(&run->workload);

	peak_sort(peak);
	if (json)
		peak_print_json(run->sink.out, peak, status);
	else if (run->options.sink.output)
		peak_print_text(run->sink.out, peak);
	status = run_close(run, STATUS_OK) ?: status;

	/* Scripts expect the total on the last line of standard error, in any format. */
	if (json)
		peak_print_total(stderr, peak);
	else
		peak_print_text(stderr, peak);
	return status;
}

int cmd_peak(int argc, char **argv)
{
	struct peak_run tree = {
		.run.options = { .sink.is_public = true,
				 .ignores_closed_stdout = true,
				 .reports_workload_status = true,
				 .ignores_shortage = true },
		.meter = { "peak", meter_parse_peak, &tree.peak,
			   DEFAULT_PROCESSES },
	};
	const struct option_group groups[] = { { peak_options, &tree }, {} };
	const struct command_line line = { "peak", usage, groups };
	char **command = options_parse(&line, argc, argv);
	int status;

	if (!command || measure(&tree, command))
		status = run_close(&tree.run, STATUS_ERROR);
	else
		status = report(&tree.run, &tree.peak);
	peak_clear(&tree.peak);
	if (tree.run.workload.exec_error == ENOENT)
		return STATUS_NOT_FOUND;
	return tree.run.workload.exec_error ? STATUS_CANNOT_RUN : status;
}
