// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "memalloc io": whether memory pressure has turned into disk traffic.
 */
#include "base/units.h"
#include "cmd/commands.h"
#include "kernel/meter.h"
#include "options/options.h"
#include "output/io.h"
#include "run/stacks.h"

/* How often the listed completions are fetched. */
#define FETCH_MS 100

#define DEFAULT_BUFFER 65536
#define FIELD(name) offsetof(struct io_run, name)

struct io_run {
	struct run run;
	bool events;
	uint64_t buffer;
	uint64_t start_ms;
	struct meter meter;
	struct io io;
};

static const struct option_spec io_options[] = {
	{ 'd', "duration", "SEC", "stop after this long", option_seconds,
	  FIELD(run.options.duration_ms), 1 },
	{ 0, "events", NULL, "also list each completion", option_flag,
	  FIELD(events) },
	{ 0, "buffer", "N", "completions to buffer for --events (65536)",
	  option_number, FIELD(buffer), 1, 1 << 24 },
	{ 'o', "output", "FILE", "also write the report to this file",
	  option_text, FIELD(run.options.sink.output) },
	{},
};

static const char usage[] =
	"memalloc io [OPTION...] [--] [COMMAND...]\n\n"
	"Count the whole machine's block requests, with swap and direct reclaim\n"
	"apart, for a time, while a command runs, or until Ctrl+C.";

static int fetch(void *context)
{
	struct io_run *count = context;
	struct run *run = &count->run;

	count->io.elapsed_ms = units_monotonic_ms() - count->start_ms;
	if (run->is_last ? meter_finish(&count->meter) :
			   meter_read(&count->meter))
		return -1;
	/* Text is printed as it comes. JSON is one document, so it is printed at the end. */
	if (run->options.sink.format == FORMAT_JSON)
		return 0;
	io_print_events(run->sink.out, &count->io);
	io_forget_events(&count->io);
	return sink_flush(&run->sink, false);
}

static int measure(struct io_run *count, char **command)
{
	struct run *run = &count->run;
	int err;

	count->meter.records = count->events ? count->buffer : 0;
	if (run_open(run, "io", command) || meter_open(&count->meter))
		return -1;
	if (!*command && !run->options.duration_ms)
		fputs("Watching block devices, Ctrl+C to quit.\n", stderr);
	count->start_ms = units_monotonic_ms();
	err = run_loop(run, run_deadline(run), count->events ? FETCH_MS : 0,
		       fetch, count);
	meter_close(&count->meter);
	return err;
}

static int report(struct io_run *count)
{
	const struct sink *sink = &count->run.sink;

	io_sort(&count->io);
	if (sink->options.format == FORMAT_JSON)
		return io_print_json(sink->out, &count->io, count->events);
	if (count->events)
		fputc('\n', sink->out);
	io_print_text(sink->out, &count->io);
	return 0;
}

int cmd_io(int argc, char **argv)
{
	struct io_run count = {
		.run.options.sink = { .echoes = true, .is_public = true },
		.buffer = DEFAULT_BUFFER,
		.meter = { "io", meter_parse_io, &count.io },
	};
	const struct option_group groups[] = { { io_options, &count },
					       { run_format_options,
						 &count.run.options },
					       {} };
	const struct command_line line = { "io", usage, groups };
	char **command = options_parse(&line, argc, argv);
	bool failed = !command || measure(&count, command) || report(&count);

	io_clear(&count.io);
	return run_close(&count.run, failed ? STATUS_ERROR : STATUS_OK);
}
