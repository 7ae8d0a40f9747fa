// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc service: a flight recorder. It samples kernel allocations, notes who holds
 * the memory and who is killed for it, and keeps rotated recordings and a file for
 * Prometheus. It gives the tracking up to any reader that needs other settings.
 *
 * Once it has started, it does not exit when a file cannot be written, since that would
 * lose all that it has tracked.
 */
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "host/available.h"
#include "host/context.h"
#include "host/holder_watch.h"
#include "host/limits.h"
#include "host/ram.h"
#include "host/sysfile.h"
#include "host/usage.h"
#include "kernel/source.h"
#include "model/explanations.h"
#include "model/shifts.h"
#include "options/options.h"
#include "run/windows.h"
#include "store/rotation.h"

/* How often it looks for OOM kills, at the free memory, and at who has the tracking. */
#define WATCH_MS MS_PER_SECOND

/*
 * The open database gets one share of --max-disk, packing it takes up to two
 * more, and the finished recordings get the rest.
 */
#define DISK_SHARES 16
#define WORKING_SHARES 3

#define DAY_MS (86400 * MS_PER_SECOND)
#define LEAST_CAP (64 * MIB)
#define CAP_PER_CPU (32 * KIB)
/* The default memory cap: enough for samples of all RAM, plus room for the stacks. */
#define CAP_PER_SAMPLE 64
#define CAP_FOR_STACKS (16 * MIB)
/* On a host whose RAM would take more samples than this, sample less often. */
#define SAMPLES_IN_RAM (8 * MIB)
#define SPARSEST_SAMPLE_BYTES (512 * KIB)

/* 0 cannot mean "not given", since --sample-bytes 0 asks for exact tracking. */
#define NOT_GIVEN UINT64_MAX

#define FIELD(name) offsetof(struct service, name)

enum state {
	TRACKING,
	RESTING,
	/* Another user of the module has the tracking, or the service is exiting. */
	ABSENT,
};

struct service {
	struct run run;
	const char *folder;
	const char *prometheus;
	uint64_t interval_ms;
	uint64_t rotate_ms;
	uint64_t max_disk_bytes;
	uint64_t window_ms;
	uint64_t top;
	bool user_pages;
	bool has_shifts;

	enum state state;
	struct shifts shifts;
	uint64_t read_at_ms;
	struct windows windows;
	struct holder_watch holders;
	/* MemAvailable at the latest reading. */
	uint64_t available_bytes;
	/* The kills that have not been recorded yet, and the number that have. */
	struct oom_kills kills;
	uint64_t recorded_kills;
	struct service_verdicts verdicts;

	int lock;
	/* NULL after a failed write, until the next reading tries again. */
	struct recorder *recorder;
	uint64_t rotate_at_ms;
	bool has_readings;
	/* While it does not track: the reason, for the recording. */
	const char *gap;
	/* When writing began to fail, by units_wall_clock_ms(); or 0. */
	uint64_t failed_at_ms;
};

static int option_always(const struct option_spec *spec, const char *text,
			 void *field)
{
	*(bool *)field = false;
	return 0;
}

static const struct option_spec specs[] = {
	{ 0, "folder", "DIR", "keep the recordings here (/var/lib/memalloc)",
	  option_text, FIELD(folder) },
	{ 0, "prometheus", "FILE", "keep metrics here (DIR/memalloc.prom)",
	  option_text, FIELD(prometheus) },
	{ 'i', "interval", "SEC", "time between readings (60)", option_seconds,
	  FIELD(interval_ms), 1, 3600 },
	{ 0, "rotate", "SEC", "start a new recording this often (1d)",
	  option_seconds, FIELD(rotate_ms), 1, 366 * 86400ULL },
	{ 0, "max-disk", "SIZE", "disk space for all the recordings (1G)",
	  option_size, FIELD(max_disk_bytes), 16 * MIB },
	{ 0, "window", "SEC", "judge growth over at most this long (1d)",
	  option_seconds, FIELD(window_ms), 1, 366 * 86400ULL },
	{ 0, "shifts", NULL, "track a tenth of the time, unless memory grows",
	  option_flag, FIELD(has_shifts) },
	{ 0, "always", NULL, "track all the time (the default)", option_always,
	  FIELD(has_shifts) },
	{ 't', "top", "N", "stacks and modules to export as metrics (20)",
	  option_number, FIELD(top), 1, 1000 },
	{ 0, "user-pages", NULL, "also show user pages that reclaim can free",
	  option_flag, FIELD(user_pages) },
	{},
};

static const char usage[] =
	"Usage: memalloc service [OPTION...]\n"
	"Watch the kernel until stopped, as memalloc.service does. It records the\n"
	"stacks, the largest holders and each OOM kill, for memalloc report DIR. Here\n"
	"--sample-bytes is 64K and --max-memory is 64M, or more on a large host.\n";

static void write_metrics(const struct service *service)
{
	struct service_metrics metrics = {
		.is_resting = service->state == RESTING,
		.oom_kills = service->recorded_kills + service->kills.count,
		.host = &service->holders.host,
		.verdicts = service->verdicts,
	};
	struct report report = { .top = service->top, .service = &metrics };
	struct outfile file;

	if (service->state == TRACKING)
		report.profile = service->run.profile;
	if (outfile_open_for(&file, service->prometheus, AUDIENCE_ALL))
		return;
	prometheus_export(file.stream, &report);
	outfile_commit(&file);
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
	service->rotate_at_ms = units_monotonic_ms() + service->rotate_ms;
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

/* Close the recording. If the disk is too full to pack it, it is kept under another name. */
static void note_failure(struct service *service)
{
	if (service->recorder) {
		end_recording(service);
		rotation_salvage(service->lock, service->folder,
				 recorder_salvage);
	}
	service->failed_at_ms = service->failed_at_ms ?: units_wall_clock_ms();
}

/*
 * Store these after the first reading, so that a recording without one stays empty, and
 * is removed.
 */
static int record_beginning(struct service *service)
{
	struct incident failure = { INCIDENT_WRITE_FAILURE,
				    service->failed_at_ms };
	char *boot_id = context_boot_id();
	int err = boot_id &&
		  recorder_attach(service->recorder, ORIGIN_BOOT_ID, boot_id);

	free(boot_id);
	if (err || (failure.time_ms &&
		    recorder_add_incidents(service->recorder, &failure, 1)))
		return -1;
	service->failed_at_ms = 0;
	return 0;
}

static void record(struct service *service)
{
	bool is_first;

	if (service->has_readings && is_due_to_rotate(service))
		end_recording(service);
	is_first = !service->has_readings;
	profile_borrow_host(service->run.profile, &service->holders.host);
	if ((!service->recorder && begin_recording(service)) ||
	    recorder_add(service->recorder, service->run.profile) ||
	    (is_first && record_beginning(service)))
		note_failure(service);
	else
		service->has_readings = true;
}

/*
 * Record a reading without stacks, so that a kill during a gap still has the holders
 * from before it.
 */
static void record_holders_alone(struct service *service)
{
	struct profile *profile = service->run.profile;

	profile_begin_reading(profile);
	context_name_host(profile);
	profile->time_ms = service->holders.host.time_ms;
	profile->elapsed_ms = 0;
	profile_add_note(profile, &profile->blind_spots, "stacks",
			 service->gap);
	record(service);
	recorder_mark_gap(service->recorder, service->gap);
}

/* Attach new kills to the last reading. While writing fails, they stay queued. */
static void record_kills(struct service *service)
{
	struct oom_kills *kills = &service->kills;
	struct incident unnamed = { INCIDENT_KILL, units_wall_clock_ms() };
	uint64_t known = kills->count;

	oom_kills_update(kills);
	if (kills->count > known && service->state != TRACKING)
		record_holders_alone(service);
	if (!kills->count || !service->has_readings)
		return;
	unnamed.victims = kills->count - kills->named_count;
	if (recorder_add_incidents(service->recorder, kills->named,
				   kills->named_count) ||
	    (unnamed.victims &&
	     recorder_add_incidents(service->recorder, &unnamed, 1))) {
		note_failure(service);
		return;
	}
	service->recorded_kills += kills->count;
	oom_kills_clear(kills);
}

static void pause_for(struct service *service, enum state state,
		      const char *reason)
{
	log_message(state == RESTING ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, "%s",
		    reason);
	service->state = state;
	service->gap = reason;
	recorder_mark_gap(service->recorder, reason);
	write_metrics(service);
}

/* Notice that the tracking was taken, or take it back. */
static int watch(struct service *service)
{
	struct source *source = service->run.source;
	int role = service->state == TRACKING ? kernel_source_role(source) :
						kernel_source_restart(source);

	if (role < 0)
		return -1;
	if (role == KERNEL_ROLE_NONE && service->state != ABSENT)
		pause_for(service, ABSENT,
			  "gave way to another user of the module");
	if (role != KERNEL_ROLE_NONE && service->state == ABSENT) {
		log_warning("tracking again, from zero");
		service->read_at_ms = units_monotonic_ms();
	}
	if (role != KERNEL_ROLE_NONE)
		service->state = TRACKING;
	return 0;
}

static void begin_watch(struct service *service)
{
	windows_begin(&service->windows, service->window_ms,
		      service->interval_ms);
	service->run.source->was_reset = false;
	shifts_begin(&service->shifts, units_monotonic_ms());
}

static int read_stacks(struct service *service)
{
	struct windows *windows = &service->windows;
	struct profile *profile = service->run.profile;
	struct source *source = service->run.source;

	for (size_t i = 0; i < windows->count; i++) {
		struct window *window = &windows->items[i];

		if (!windows_is_due(windows, window))
			continue;
		observer_prepare(&window->observer, source);
		/*
		 * If another reader took the tracking over meanwhile, this reading has
		 * its figures.
		 */
		if (source->ops->read(source, profile, false) || watch(service))
			return -1;
		if (service->state != TRACKING)
			return 0;
		if (source->was_reset) {
			begin_watch(service);
			return read_stacks(service);
		}
		shortage_note(&service->run.shortage, profile);
		if (window_add(window, &service->run))
			return -1;
	}
	service->verdicts = windows_conclude(windows, profile);
	if (service->verdicts.leaks)
		shifts_note_leak(&service->shifts, units_monotonic_ms());
	/*
	 * Attach a kill during this reading to the previous one, which still shows the
	 * victim's memory.
	 */
	record_kills(service);
	record(service);
	record_kills(service);
	return 0;
}

static int note_size(struct service *service)
{
	struct usage totals = {};
	int64_t bytes;

	if (usage_read_totals(&totals, ""))
		return -1;
	bytes = usage_value(&totals, GAUGE_DERIVED, USAGE_KERNEL) -
		usage_value(&totals, GAUGE_MEMINFO, "KReclaimable");
	if (service->state == TRACKING)
		bytes -= (int64_t)service->run.profile->memory_bytes;
	shifts_note_size(&service->shifts, units_monotonic_ms(), bytes);
	usage_free(&totals);
	return 0;
}

/*
 * With --shifts, start or end a rest. Not while another reader has the tracking, since
 * its tables would look like growth of the kernel.
 */
static int change_shifts(struct service *service)
{
	if (!service->has_shifts || service->state == ABSENT)
		return 0;
	if (note_size(service))
		return -1;
	if (shifts_is_on(&service->shifts, units_monotonic_ms(), drand48()))
		return service->state == RESTING &&
		       (watch(service) ||
			(service->state == TRACKING && read_stacks(service)));
	if (service->has_readings && is_due_to_rotate(service))
		end_recording(service);
	if (service->state == RESTING)
		return 0;
	if (kernel_source_leave(service->run.source))
		return -1;
	pause_for(service, RESTING, "resting between two shifts");
	return 0;
}

static int take_reading(struct service *service, bool is_urgent)
{
	service->available_bytes = available_on_host();
	if (holder_watch_read(&service->holders, is_urgent) ||
	    (service->state == TRACKING && read_stacks(service)) ||
	    (!service->run.is_last && change_shifts(service)))
		return -1;
	write_metrics(service);
	return 0;
}

/*
 * The host can run out of memory within one interval, so a reading is also taken
 * whenever a third of what was available has gone. There can be only a few in a row.
 */
static bool is_running_out(const struct service *service)
{
	return available_on_host() < service->available_bytes / 3 * 2;
}

static int serve(void *context)
{
	struct service *service = context;
	bool is_urgent = is_running_out(service);
	uint64_t now_ms;

	record_kills(service);
	if (service->state != RESTING && !service->run.is_last &&
	    watch(service))
		return -1;
	if ((service->run.is_last || is_urgent ||
	     units_monotonic_ms() >= service->read_at_ms) &&
	    take_reading(service, is_urgent))
		return -1;
	now_ms = units_monotonic_ms();
	while (service->read_at_ms <= now_ms)
		service->read_at_ms += service->interval_ms;
	service->run.due_ms = MIN(now_ms + WATCH_MS, service->read_at_ms);
	return 0;
}

static int try_metrics(const struct service *service)
{
	struct outfile trial;
	int err = outfile_open(&trial, service->prometheus);

	if (!err && rotation_owns(service->lock, &trial.target))
		err = log_error(
			"writing %s would replace a recording; choose another --prometheus",
			service->prometheus);
	outfile_discard(&trial);
	return err;
}

static int track(struct service *service)
{
	struct run *run = &service->run;
	int err;

	/*
	 * The service records kills itself. They must not become a blind spot of every
	 * later reading.
	 */
	oom_kills_close(&run->shortage.kills);
	rotation_salvage(service->lock, service->folder, recorder_salvage);
	run->profile = profile_new();
	run->source = kernel_source_open(&run->options.tracking);
	if (!run->source)
		return -1;
	service->shifts.window_ms = service->window_ms;
	service->shifts.ram_bytes = ram_bytes();
	srand48((long)units_wall_clock_ms());
	limits_restore_score();
	oom_kills_open(&service->kills);
	begin_watch(service);
	service->read_at_ms = units_monotonic_ms();
	err = begin_recording(service) || serve(service) ||
	      run_loop(run, WAIT_FOREVER, 0, serve, service);
	run_end(run);
	windows_free(&service->windows);
	holder_watch_free(&service->holders);

	/* Empty the metrics, or Prometheus would go on scraping the last figures. */
	service->state = ABSENT;
	write_metrics(service);
	oom_kills_close(&service->kills);
	if (end_recording(service))
		err = -1;
	prune(service);
	return err;
}

static int lock_and_track(struct service *service)
{
	char *metrics = alloc_printf("%s/memalloc.prom", service->folder);
	int err;

	service->lock = rotation_lock(service->folder);
	service->prometheus = service->prometheus ?: metrics;
	service->run.options.tracking.no_user_pages = !service->user_pages;
	err = service->lock < 0 || try_metrics(service) ||
	      run_open(&service->run, "service", NULL) || track(service);
	if (service->lock >= 0)
		close(service->lock);
	free(metrics);
	return err;
}

/* Sample densely enough to prove a leak of 1 MB an hour, unless that takes too many samples. */
static void choose_defaults(struct tracking *tracking)
{
	uint64_t bytes = SERVICE_SAMPLE_BYTES;
	/* Each possible CPU has tables of its own. */
	uint64_t more =
		sysfile_possible_cpus() * (CAP_PER_CPU + sysconf(_SC_PAGESIZE));

	while (bytes < SPARSEST_SAMPLE_BYTES &&
	       ram_bytes() / bytes > SAMPLES_IN_RAM)
		bytes *= 2;
	more += MAX(CAP_FOR_STACKS + ram_bytes() / bytes * CAP_PER_SAMPLE,
		    LEAST_CAP);
	if (tracking->sample_bytes == NOT_GIVEN)
		tracking->sample_bytes = bytes;
	if (!tracking->max_memory_bytes)
		tracking->max_memory_bytes = more / MIB * MIB;
}

int cmd_service(int argc, char **argv)
{
	struct service service = {
		.folder = "/var/lib/memalloc",
		.interval_ms = 60 * MS_PER_SECOND,
		.rotate_ms = DAY_MS,
		.max_disk_bytes = GIB,
		.window_ms = DAY_MS,
		.top = 20,
		.run.options.ignores_closed_stdout = true,
		.run.options.ignores_shortage = true,
		.run.shortage.can_sample = true,
		.run.options.tracking = {
			.sample_bytes = NOT_GIVEN,
			/* Any user page may turn out to be on tmpfs, or pinned. */
			.needs_user_pages = true,
			.strict = true,
			.yield = true,
		},
	};
	const struct option_group groups[] = {
		{ specs, &service },
		{ tracking_options(), &service.run.options.tracking },
		{},
	};
	const struct command_line line = { "service", usage, groups,
					   .no_operands = true };

	if (!options_parse(&line, argc, argv) ||
	    tracking_options_check(&service.run.options.tracking) ||
	    explanations_load())
		return STATUS_ERROR;
	choose_defaults(&service.run.options.tracking);
	return run_close(&service.run,
			 lock_and_track(&service) ? STATUS_ERROR : STATUS_OK);
}
