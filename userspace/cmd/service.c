// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc service: sampled tracking for good, with rotated recordings and a
 * file for Prometheus. It gives way to any reader that needs other settings.
 *
 * Once it has started, a file that cannot be written does not end it: the
 * counts exist only while the tracking does.
 */
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "host/sysfile.h"
#include "kernel/source.h"
#include "options/options.h"
#include "run/run.h"
#include "store/rotation.h"

/* How often it looks whether it has lost the tracking, or can have it back. */
#define WATCH_MS MS_PER_SECOND

/*
 * The open database gets one share of --max-disk, packing it takes up to two
 * more, and the finished recordings get the rest.
 */
#define DISK_SHARES 16
#define WORKING_SHARES 3

#define LEAST_CAP (64 * MIB)
#define CAP_PER_CPU (32 * KIB)
#define RAM_PER_CAP 32768

#define FIELD(name) offsetof(struct service, name)

struct service {
	struct run run;
	const char *folder;
	const char *prometheus;
	uint64_t interval_seconds;
	uint64_t rotate_seconds;
	uint64_t max_disk_bytes;
	uint64_t top;
	bool user_pages;

	uint64_t read_at_ms;
	/* NULL from a failure to write until the next interval. */
	struct recorder *recorder;
	uint64_t rotate_at_ms;
	bool has_readings;
	bool gave_way;
};

static const struct option_spec specs[] = {
	{ 0, "folder", "DIR", "keep the recordings here (/var/lib/memalloc)",
	  option_text, FIELD(folder) },
	{ 0, "prometheus", "FILE", "keep metrics here (DIR/memalloc.prom)",
	  option_text, FIELD(prometheus) },
	{ 'i', "interval", "SEC", "time between readings (60)", option_seconds,
	  FIELD(interval_seconds), 1, 3600 },
	{ 0, "rotate", "SEC", "start a new recording this often (1d)",
	  option_seconds, FIELD(rotate_seconds), 1, 366 * 86400ULL },
	{ 0, "max-disk", "SIZE", "room for all the recordings (1G)",
	  option_size, FIELD(max_disk_bytes), 16 * MIB },
	{ 't', "top", "N", "stacks and modules that get a label (20)",
	  option_number, FIELD(top), 1, 1000 },
	{ 0, "user-pages", NULL, "also track page cache and anonymous pages",
	  option_flag, FIELD(user_pages) },
	{},
};

static const char usage[] =
	"Usage: memalloc service [OPTION...]\n"
	"Track the kernel until stopped, as memalloc.service does. Here\n"
	"--sample-bytes is 512K unless given, and --max-memory is 64M, or more\n"
	"on a large host.\n";

static int write_metrics(const struct service *service)
{
	struct report report = { .profile = service->run.profile,
				 .top = service->top };
	struct outfile file;

	if (outfile_open_for(&file, service->prometheus, AUDIENCE_ALL))
		return -1;
	if (service->gave_way)
		prometheus_export_idle(file.stream);
	else
		prometheus_export(file.stream, &report);
	return outfile_commit(&file);
}

static uint64_t disk_share(const struct service *service)
{
	return service->max_disk_bytes / DISK_SHARES;
}

static void prune(const struct service *service)
{
	rotation_prune(service->folder,
		       disk_share(service) * (DISK_SHARES - WORKING_SHARES));
}

static int begin_recording(struct service *service)
{
	char *name;

	prune(service);
	name = rotation_next_name(service->folder);
	service->recorder = recorder_open(name, "service", false);
	service->rotate_at_ms =
		units_monotonic_ms() + service->rotate_seconds * MS_PER_SECOND;
	service->has_readings = false;
	free(name);
	return service->recorder ? 0 : -1;
}

static int end_recording(struct service *service)
{
	int err = 0;

	if (service->has_readings)
		err = recorder_finish(service->recorder);
	else
		recorder_discard(service->recorder);
	service->recorder = NULL;
	service->has_readings = false;
	return err;
}

static bool is_due_to_rotate(const struct service *service)
{
	return units_monotonic_ms() >= service->rotate_at_ms ||
	       recorder_bytes(service->recorder) >= disk_share(service);
}

static void record(struct service *service)
{
	if (!service->recorder && begin_recording(service))
		return;
	if (recorder_add(service->recorder, service->run.profile)) {
		end_recording(service);
		return;
	}
	if (service->has_readings && is_due_to_rotate(service)) {
		end_recording(service);
		begin_recording(service);
	} else {
		service->has_readings = true;
	}
}

/* Notice that the tracking was taken, or take it back. */
static int watch(struct service *service)
{
	int role = service->gave_way ?
			   kernel_source_restart(service->run.source) :
			   kernel_source_role(service->run.source);
	bool lost = role == KERNEL_ROLE_NONE;

	if (role < 0)
		return -1;
	if (service->gave_way == lost)
		return 0;
	service->gave_way = lost;
	if (service->gave_way) {
		log_warning("gave way to another user of the module");
		recorder_mark_gap(service->recorder,
				  "gave way to another user of the module");
		write_metrics(service);
	} else {
		log_warning("tracking again, from zero");
	}
	return 0;
}

static int take_reading(struct service *service)
{
	if (service->gave_way)
		return 0;
	/* A reading is someone else's if the tracking was taken meanwhile. */
	if (service->run.source->ops->read(service->run.source,
					   service->run.profile, false) ||
	    watch(service))
		return -1;
	if (!service->gave_way) {
		write_metrics(service);
		record(service);
	}
	return 0;
}

static int serve(void *context)
{
	struct service *service = context;
	/* A new recording should not stand empty for an interval. */
	bool due = units_monotonic_ms() >= service->read_at_ms ||
		   (service->recorder && !service->has_readings);
	uint64_t now_ms;

	if (service->run.is_last)
		return take_reading(service);
	if (watch(service) || (due && take_reading(service)))
		return -1;
	now_ms = units_monotonic_ms();
	while (service->read_at_ms <= now_ms && !service->gave_way)
		service->read_at_ms +=
			service->interval_seconds * MS_PER_SECOND;
	service->run.due_ms = now_ms + WATCH_MS;
	if (!service->gave_way && service->read_at_ms < service->run.due_ms)
		service->run.due_ms = service->read_at_ms;
	return 0;
}

static int try_metrics(const struct service *service, int lock)
{
	struct outfile trial;
	int err = outfile_open(&trial, service->prometheus);

	if (!err && rotation_owns(lock, &trial.place))
		err = log_error(
			"writing %s would replace a recording; choose another --prometheus",
			service->prometheus);
	outfile_discard(&trial);
	return err;
}

static int track(struct service *service, int lock)
{
	struct run *run = &service->run;
	int err;

	rotation_salvage(lock, service->folder, recorder_salvage);
	run->profile = profile_new();
	run->source = kernel_source_open(&run->options.tracking);
	if (!run->source)
		return -1;
	service->read_at_ms = units_monotonic_ms();
	err = begin_recording(service) || serve(service) ||
	      run_loop(run, WAIT_FOREVER, 0, serve, service);
	run_end(run);

	/* Old figures must not pass for present ones. */
	service->gave_way = true;
	write_metrics(service);
	if (end_recording(service))
		err = -1;
	prune(service);
	return err;
}

static int lock_and_track(struct service *service)
{
	int lock = rotation_lock(service->folder), err;
	char *metrics = alloc_printf("%s/memalloc.prom", service->folder);

	service->prometheus = service->prometheus ?: metrics;
	service->run.options.tracking.no_user_pages = !service->user_pages;
	err = lock < 0 || try_metrics(service, lock) ||
	      run_open(&service->run, "service", NULL) || track(service, lock);
	if (lock >= 0)
		close(lock);
	free(metrics);
	return err;
}

/* Each possible CPU has tables of its own, and more RAM holds more samples. */
static uint64_t default_cap(void)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	uint64_t more = sysfile_possible_cpus() * (CAP_PER_CPU + page) +
			sysconf(_SC_PHYS_PAGES) * page / RAM_PER_CAP;

	return LEAST_CAP + more / MIB * MIB;
}

int cmd_service(int argc, char **argv)
{
	struct service service = {
		.folder = "/var/lib/memalloc",
		.interval_seconds = 60,
		.rotate_seconds = 86400,
		.max_disk_bytes = GIB,
		.top = 20,
		.run.options.outlasts_pipe = true,
		.run.options.tracking = {
			.sample_bytes = 512 * KIB,
			.max_memory_bytes = default_cap(),
			/* They multiply the sites, and the size of a recording. */
			.owners = "none",
			.strict = true,
			.yield = true,
		},
	};
	const struct option_group groups[] = {
		{ specs, &service },
		{ tracking_options(), &service.run.options.tracking },
		{},
	};
	const struct command_line line = { "service", usage, groups, true };
	char **operands = options_parse(&line, argc, argv);

	if (!operands || tracking_options_check(&service.run.options.tracking))
		return STATUS_ERROR;
	if (*operands) {
		log_error("service takes only options, not '%s'", *operands);
		return STATUS_ERROR;
	}
	return run_close(&service.run,
			 lock_and_track(&service) ? STATUS_ERROR : STATUS_OK);
}
