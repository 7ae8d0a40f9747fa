// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc io": whether memory pressure has turned into disk traffic.
 */
#include "base/log.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "kernel/meter.h"
#include "output/io.h"
#include "run/format.h"
#include "run/period.h"

/* How often the listed completions are fetched. */
#define FETCH_MS 100

#define DEFAULT_BUFFER 65536

struct io_run {
	uint64_t duration_s;
	bool events;
	uint64_t buffer;
	const char *output;
	bool json;

	struct outfile file;
	struct period period;
	struct io io;
};

static const struct option_spec io_options[] = {
	{ 'd', "duration", "SEC", "stop after this long", option_seconds,
	  offsetof(struct io_run, duration_s), 1 },
	{ 0, "events", NULL, "also list each completion", option_flag,
	  offsetof(struct io_run, events) },
	{ 0, "buffer", "N", "completions that can wait to be listed (65536)",
	  option_number, offsetof(struct io_run, buffer), 1, 1 << 24 },
	{ 'o', "output", "FILE", "also write the report to this file",
	  option_text, offsetof(struct io_run, output) },
	{ 0, "format", "FORMAT", "text or json", option_text_or_json,
	  offsetof(struct io_run, json) },
	{},
};

static const char usage[] =
	"memalloc io [OPTION...] [--] [COMMAND...]\n\n"
	"Count the whole machine's block requests, with swap and direct reclaim\n"
	"apart, for a time, while a command runs, or until Ctrl+C.";

/* Text is listed as it comes. JSON is one document, so it has to wait. */
static void list_events(struct io_run *run)
{
	if (run->json)
		return;
	io_print_events(stdout, &run->io);
	fflush(stdout);
	if (run->file.stream)
		io_print_events(run->file.stream, &run->io);
	io_forget_events(&run->io);
}

static int follow(struct io_run *run, struct meter *meter)
{
	uint64_t step_ms = run->events ? FETCH_MS : WAIT_FOREVER;
	int going;

	if (period_start(&run->period, run->duration_s * MS_PER_SECOND))
		return -1;
	while ((going = period_wait(&run->period, step_ms)) > 0) {
		if (meter_read(meter))
			return -1;
		list_events(run);
	}
	run->io.elapsed_ms = units_monotonic_ms() - run->period.start_ms;
	if (going || meter_finish(meter))
		return -1;
	list_events(run);
	return 0;
}

static int measure(struct io_run *run, char **command)
{
	struct meter meter = {
		.name = "io",
		.parse = meter_parse_io,
		.target = &run->io,
		.records = run->events ? run->buffer : 0,
	};
	int err;

	if (period_open(&run->period, command, 0))
		return -1;
	err = meter_open(&meter);
	if (!err) {
		if (!*command && !run->duration_s)
			fputs("Watching block devices, Ctrl+C to quit.\n",
			      stderr);
		err = follow(run, &meter);
		meter_close(&meter);
	}
	period_close(&run->period);
	return err;
}

static int print(const struct io_run *run, FILE *out)
{
	if (run->json)
		return io_print_json(out, &run->io, run->events);
	if (run->events)
		fputc('\n', out);
	io_print_text(out, &run->io);
	return 0;
}

static int report(struct io_run *run)
{
	int err = 0;

	io_sort(&run->io);
	if (run->file.stream)
		err = print(run, run->file.stream) ?:
						     outfile_commit(&run->file);
	return print(run, stdout) ?: format_flush(stdout) ?: err;
}

int cmd_io(int argc, char **argv)
{
	struct io_run run = { .buffer = DEFAULT_BUFFER };
	const struct option_group groups[] = { { io_options, &run }, {} };
	const struct command_line line = { "io", usage, groups };
	char **command = options_parse(&line, argc, argv);
	int err;

	if (!command || format_open_output(&run.file, run.output, run.json,
					   AUDIENCE_ALL, command))
		return STATUS_ERROR;
	err = measure(&run, command) ?: report(&run);
	outfile_discard(&run.file);
	io_clear(&run.io);
	return err ? STATUS_ERROR : STATUS_OK;
}
