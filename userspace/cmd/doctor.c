// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc doctor: without the module, says who holds the memory, what is growing,
 * whether the module could be loaded, and which command to run next.
 */
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "host/sysfile.h"
#include "kernel/modfile.h"
#include "options/options.h"
#include "output/doctor.h"
#include "output/progress.h"
#include "output/text.h"
#include "run/stacks.h"

#define DEFAULT_DURATION_MS (5 * MS_PER_SECOND)

struct doctor {
	struct run run;
	struct doctor_report report;
};

static const char usage[] =
	"Usage: memalloc doctor [-d SEC] [--format json]\n"
	"Say who holds the memory and what a restart would free, what is growing, whether\n"
	"the module can be loaded, and what to run next.\n";

static const struct option_spec doctor_specs[] = {
	{ 'd', "duration", "SEC", "how long to watch /proc (5)", option_seconds,
	  offsetof(struct run_options, duration_ms), 1 },
	{},
};

static char *find_obstacle(char **path)
{
	*path = NULL;
	if (access("/proc/modules", F_OK))
		return alloc_string(
			"this kernel takes no modules; boot one built with CONFIG_MODULES");
	if (!access("/sys/kernel", F_OK) && access("/sys/kernel/tracing", F_OK))
		return alloc_string(
			"this kernel has no tracepoints; boot one built with CONFIG_FTRACE");
	return modfile_obstacle(path);
}

static bool print_module(FILE *out)
{
	char *path, *obstacle, *headers;
	struct utsname host;
	bool usable;

	uname(&host);
	fprintf(out, "Kernel: %s %s\n", host.release, host.machine);
	if (!access(MEMALLOC_PROC_DIR, F_OK)) {
		usable = !modfile_is_locked_out();
		text_line(out, "Module: is loaded%s",
			  usable ? "." : ", but " MODFILE_LOCKED_OUT);
		return usable;
	}
	obstacle = find_obstacle(&path);
	usable = !obstacle;
	text_line(out, "Module: %s %s",
		  usable ? "can be loaded, from" : "cannot be loaded:",
		  obstacle ?: path);

	headers = alloc_printf("/lib/modules/%s/build", host.release);
	if (!path && !access("/proc/modules", F_OK) && access(headers, F_OK))
		fprintf(out,
			"Headers: %s is missing; building needs linux-headers-%s or kernel-devel.\n",
			headers, host.release);
	free(headers);
	free(obstacle);
	free(path);
	return usable;
}

static void print_switches(FILE *out)
{
	static const struct {
		const char *name, *path, *effect;
	} switches[] = {
		{ "Kprobes", "/sys/kernel/debug/kprobes/enabled",
		  "vmalloc and bulk allocations may not be seen" },
		{ "Function tracing", "/proc/sys/kernel/ftrace_enabled",
		  "vmalloc and some frees would not be seen" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (sysfile_is(switches[i].path, "0"))
			fprintf(out,
				"%s: switched off, so %s; write 1 to %s.\n",
				switches[i].name, switches[i].effect,
				switches[i].path);
	}
}

static void look_at_host(struct doctor_report *report)
{
	size_t size;
	FILE *out = alloc_check(open_memstream(&report->notes, &size));

	report->is_usable = print_module(out);
	print_switches(out);
	fclose(out);
	alloc_check(report->notes);
}

static int take_reading(void *context)
{
	struct doctor *doctor = context;
	struct diagnosis *diagnosis = &doctor->report.diagnosis;
	struct run *run = &doctor->run;

	if (run->wake == WAKE_SIGNAL)
		return log_error("interrupted");
	if (diagnosis_read(diagnosis))
		return -1;
	run->is_last = diagnosis->readings > DIAGNOSIS_HALVES;
	run->due_ms = units_monotonic_ms() +
		      run->options.duration_ms / DIAGNOSIS_HALVES;
	return 0;
}

static int examine(struct doctor *doctor)
{
	struct doctor_report *report = &doctor->report;
	struct run *run = &doctor->run;
	int err;

	run->profile = profile_new();
	report->diagnosis.census.profile = run->profile;
	report->duration_ms = run->options.duration_ms;
	look_at_host(report);
	progress_show("Watching /proc for %s.",
		      units_time(report->duration_ms).text);
	run->due_ms = units_monotonic_ms();
	err = run_loop(run, WAIT_FOREVER, 0, take_reading, doctor);
	progress_clear();
	if (err)
		return -1;
	if (run->options.sink.format == FORMAT_JSON)
		doctor_print_json(stdout, report);
	else
		doctor_print_text(stdout, report);
	return 0;
}

int cmd_doctor(int argc, char **argv)
{
	struct doctor doctor = { .run.options = {
					 .duration_ms = DEFAULT_DURATION_MS,
					 .ignores_closed_stdout = true } };
	const struct option_group groups[] = {
		{ doctor_specs, &doctor.run.options },
		{ run_format_options, &doctor.run.options },
		{},
	};
	const struct command_line line = { "doctor", usage, groups,
					   .no_operands = true };
	int err;

	if (!options_parse(&line, argc, argv))
		return STATUS_ERROR;
	err = run_open(&doctor.run, "doctor", NULL) ?: examine(&doctor);
	diagnosis_free(&doctor.report.diagnosis);
	free(doctor.report.notes);
	return run_close(&doctor.run, err ? STATUS_ERROR : STATUS_OK);
}
