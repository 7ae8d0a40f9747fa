// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc cost: times three loads on this host, with and without tracking. The modes
 * take turns, so that other work on the host affects them all alike.
 */
#include <inttypes.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "host/loads.h"
#include "host/sysfile.h"
#include "kernel/loader.h"
#include "kernel/source.h"
#include "options/options.h"
#include "output/progress.h"
#include "run/run.h"

#define DEFAULT_DURATION_MS (45 * MS_PER_SECOND)
#define TURNS 5
#define ROUNDS_PER_CALL 10
#define WARM_UP_SHARE 4
#define FOLDER "/dev/shm"

enum mode {
	UNTRACED,
	EXACT,
	SAMPLED,
	MODES
};

static const struct {
	const char *name;
	int (*run)(long rounds);
} loads[] = {
	{ "fork", load_processes },
	{ "files", load_files },
	{ "tcp", load_connections },
};

struct cost {
	struct run run;
	/* Microseconds for one round. */
	double times[ARRAY_SIZE(loads)][MODES][TURNS];
	uint64_t lost_events;
};

static const char usage[] =
	"Usage: memalloc cost [-d SEC]\n"
	"Measure what tracking costs on this host, with loads that run mostly in the kernel.\n";

static const struct option_spec specs[] = {
	{ 'd', "duration", "SEC", "about how long to measure (45)",
	  option_seconds, offsetof(struct run_options, duration_ms), 1, 3600 },
	{},
};

/*
 * In their own network namespace, the loads use none of the host's ports and pass no
 * firewall.
 */
static int isolate_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = -1, err = 0;

	if (!unshare(CLONE_NEWNET))
		fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback))
		err = log_error(
			"cannot give the loads a network namespace: %m");
	if (fd >= 0)
		close(fd);
	return err;
}

static int time_load(size_t load, uint64_t duration_ms, double *round_us)
{
	uint64_t begun_ms = units_monotonic_ms(), spent_ms, rounds = 0;

	do {
		if (loads[load].run(ROUNDS_PER_CALL))
			return log_error("the load %s failed: %m",
					 loads[load].name);
		rounds += ROUNDS_PER_CALL;
		spent_ms = units_monotonic_ms() - begun_ms;
	} while (spent_ms <= duration_ms);
	*round_us = 1000 * (double)spent_ms / (double)rounds;
	return 0;
}

static int time_loads(struct cost *cost, enum mode mode, int turn)
{
	struct run *run = &cost->run;
	uint64_t duration_ms =
		run->options.duration_ms / (ARRAY_SIZE(loads) * MODES * TURNS);

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		double *round_us = &cost->times[i][mode][turn];

		if (run_wait(run, 0) == WAKE_SIGNAL)
			return log_error("interrupted; there are no figures");
		if (time_load(i, duration_ms / WARM_UP_SHARE, round_us) ||
		    time_load(i, duration_ms, round_us))
			return -1;
	}
	return 0;
}

static int take_turn(struct cost *cost, enum mode mode, int turn)
{
	struct tracking tracking = { .strict = true };
	struct profile *profile;
	struct source *source;
	char state[64];
	int err;

	progress_show("Measuring, turn %d of %d.", turn + 1, TURNS);
	if (!strstr(sysfile_read(MEMALLOC_PROC_DIR "/status", state,
				 sizeof(state)),
		    " idle"))
		return log_error(
			"the kernel is being tracked, so there is nothing to compare with; stop the service, or the other memalloc command");
	if (mode == UNTRACED)
		return time_loads(cost, mode, turn);
	if (mode == SAMPLED)
		tracking =
			(struct tracking){ .sample_bytes = SERVICE_SAMPLE_BYTES,
					   .strict = true };
	source = kernel_source_open(&tracking);
	if (!source)
		return -1;
	profile = profile_new();
	err = time_loads(cost, mode, turn) ?:
		      source->ops->read(source, profile, false);
	cost->lost_events += profile_lost_events(profile);
	profile_free(profile);
	source->ops->close(source);
	return err;
}

static int compare_reals(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return COMPARE(a, b);
}

static void print_load(FILE *out, const char *name, double times[MODES][TURNS])
{
	double added[MODES][TURNS];

	for (int mode = EXACT; mode < MODES; mode++) {
		for (int turn = 0; turn < TURNS; turn++)
			added[mode][turn] =
				100 *
				(times[mode][turn] / times[UNTRACED][turn] - 1);
		qsort(added[mode], TURNS, sizeof(double), compare_reals);
	}
	qsort(times[UNTRACED], TURNS, sizeof(double), compare_reals);
	fprintf(out, "%-6s %10.1f us", name, times[UNTRACED][TURNS / 2]);
	for (int mode = EXACT; mode < MODES; mode++)
		fprintf(out, "  %+6.1f%% (%+6.1f to %+6.1f)",
			added[mode][TURNS / 2], added[mode][0],
			added[mode][TURNS - 1]);
	fputc('\n', out);
}

static int measure(struct cost *cost)
{
	FILE *out = cost->run.sink.out;

	for (int i = 0; i < TURNS * MODES; i++) {
		if (take_turn(cost, i % MODES, i / MODES))
			return STATUS_ERROR;
	}
	progress_clear();
	fprintf(out,
		"The time that tracking adds: the median of %d turns, and their range.\n\n",
		TURNS);
	fprintf(out, "%-6s %13s  %-26s  %s\n", "load", "untraced", "exact",
		"as the service");
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		print_load(out, loads[i].name, cost->times[i]);
	if (!cost->lost_events)
		return STATUS_OK;
	fprintf(out,
		"\nInconclusive: %" PRIu64
		" events were lost, so these figures are too low.\n",
		cost->lost_events);
	return STATUS_INCONCLUSIVE;
}

static int measure_in_folder(struct cost *cost)
{
	char folder[] = FOLDER "/memalloc-XXXXXX";
	int status = STATUS_ERROR;

	if (mkdtemp(folder) && !chdir(folder))
		status = measure(cost);
	else
		log_error("cannot make a folder in " FOLDER ": %m");
	rmdir(folder);
	return status;
}

int cmd_cost(int argc, char **argv)
{
	struct cost cost = { .run.options.duration_ms = DEFAULT_DURATION_MS };
	const struct option_group groups[] = { { specs, &cost.run.options },
					       {} };
	const struct command_line line = { "cost", usage, groups,
					   .no_operands = true };
	int status = STATUS_ERROR;

	if (!options_parse(&line, argc, argv))
		return STATUS_ERROR;
	if (!run_open(&cost.run, "cost", NULL) && !loader_acquire()) {
		if (!isolate_network())
			status = measure_in_folder(&cost);
		loader_release();
	}
	return run_close(&cost.run, status);
}
