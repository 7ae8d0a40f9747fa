// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc service: sampled tracking in shifts, with rotated recordings and a
 * file for Prometheus. It gives way to any reader that needs other settings.
 *
 * Once it has started, a file that cannot be written does not end it: the
 * counts exist only while the tracking does.
 */
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "host/ram.h"
#include "host/sysfile.h"
#include "host/usage.h"
#include "kernel/source.h"
#include "model/explanations.h"
#include "model/shifts.h"
#include "options/options.h"
#include "run/observer.h"
#include "store/rotation.h"

/* How often it looks whether it has lost the tracking, or can have it back. */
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
/* Room for an eighth of RAM, at this much for each sample. */
#define CAP_PER_SAMPLE 128
#define RAM_PER_TRACKED 8
/* For more RAM than this many samples cover, they get sparser. */
#define SAMPLES_IN_RAM (8 * MIB)
#define SPARSEST_SAMPLE_BYTES (512 * KIB)

/* A sample of 0 bytes is exact tracking. */
#define NOT_GIVEN UINT64_MAX

#define FIELD(name) offsetof(struct service, name)

enum state {
	TRACKING,
	RESTING,
	/* It has given way to another user of the module, or has ended. */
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
	bool always;

	enum state state;
	struct shifts shifts;
	uint64_t read_at_ms;
	uint64_t step_end_ms;
	struct observer observer;
	/* NULL from a failure to write until the next interval. */
	struct recorder *recorder;
	uint64_t rotate_at_ms;
	bool has_readings;
};

static const struct option_spec specs[] = {
	{ 0, "folder", "DIR", "keep the recordings here (/var/lib/memalloc)",
	  option_text, FIELD(folder) },
	{ 0, "prometheus", "FILE", "keep metrics here (DIR/memalloc.prom)",
	  option_text, FIELD(prometheus) },
	{ 'i', "interval", "SEC", "time between readings (60)", option_seconds,
	  FIELD(interval_ms), 1, 3600 },
	{ 0, "rotate", "SEC", "start a new recording this often (1d)",
	  option_seconds, FIELD(rotate_ms), 1, 366 * 86400ULL },
	{ 0, "max-disk", "SIZE", "room for all the recordings (1G)",
	  option_size, FIELD(max_disk_bytes), 16 * MIB },
	{ 0, "window", "SEC", "judge growth over at most this long (1d)",
	  option_seconds, FIELD(window_ms), 1, 366 * 86400ULL },
	{ 0, "always", NULL, "track all the time, instead of in shifts",
	  option_flag, FIELD(always) },
	{ 't', "top", "N", "stacks and modules that get a label (20)",
	  option_number, FIELD(top), 1, 1000 },
	{ 0, "user-pages", NULL, "also track page cache and anonymous pages",
	  option_flag, FIELD(user_pages) },
	{},
};

static const char usage[] =
	"Usage: memalloc service [OPTION...]\n"
	"Watch the kernel until stopped, as memalloc.service does. It tracks for\n"
	"about a tenth of the time, and whenever memory grows. Here --sample-bytes\n"
	"is 64K and --max-memory is 64M, or more on a large host.\n";

static int write_metrics(const struct service *service)
{
	struct report report = { .profile = service->run.profile,
				 .top = service->top };
	struct outfile file;

	if (service->observer.judgement.watch)
		report.judgement = &service->observer.judgement;
	if (outfile_open_for(&file, service->prometheus, AUDIENCE_ALL))
		return -1;
	if (service->state == TRACKING)
		prometheus_export(file.stream, &report);
	else
		prometheus_export(file.stream,
				  &(struct report){ .is_resting =
							    service->state ==
							    RESTING });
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

static void pause_for(struct service *service, enum state state,
		      const char *reason)
{
	if (service->state != state)
		log_message(state == RESTING ? LOG_LEVEL_INFO :
					       LOG_LEVEL_WARNING,
			    "%s", reason);
	service->state = state;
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
	if (role != KERNEL_ROLE_NONE && service->state == ABSENT)
		log_warning("tracking again, from zero");
	if (role != KERNEL_ROLE_NONE)
		service->state = TRACKING;
	return 0;
}

static void begin_watch(struct service *service)
{
	struct watch *watch = &service->observer.watch;

	observer_free(&service->observer);
	observer_init(&service->observer, service->window_ms,
		      service->interval_ms);
	watch->step_max_ms = service->window_ms / (WATCH_STEPS - 1);
	service->run.source->was_reset = false;
	shortage_close(&service->run.shortage);
	shortage_open(&service->run.shortage);
	shifts_begin(&service->shifts, units_monotonic_ms());
}

/* Only firm verdicts are kept: a recording stores them all whenever one changes. */
static int judge(struct service *service)
{
	struct observer *observer = &service->observer;
	const struct profile *profile = service->run.profile;
	/* /proc/slabinfo is dear on a large host, and is needed once a step. */
	bool is_new_step = !observer->watch.has_begun ||
			   units_monotonic_ms() >= service->step_end_ms;

	if (observer_add(observer, &service->run, is_new_step))
		return -1;
	service->step_end_ms = observer_step_end_ms(observer);
	observer_judge(observer, profile);
	ranking_free(&observer->ranking);
	if (observer->judgement.leaks)
		shifts_note_leak(&service->shifts, units_monotonic_ms());
	for (size_t i = 0; i < profile->stack_count; i++) {
		if (profile->stacks[i]->trend.confidence != CONFIDENCE_HIGH)
			profile->stacks[i]->trend = (struct trend){};
	}
	return 0;
}

static int take_reading(struct service *service)
{
	struct source *source = service->run.source;

	if (service->state != TRACKING)
		return 0;
	observer_prepare(&service->observer, source);
	/* A reading is someone else's if the tracking was taken meanwhile. */
	if (source->ops->read(source, service->run.profile, false) ||
	    watch(service))
		return -1;
	if (service->state != TRACKING)
		return 0;
	if (source->was_reset) {
		begin_watch(service);
		return take_reading(service);
	}
	shortage_note(&service->run.shortage, service->run.profile);
	if (judge(service))
		return -1;
	write_metrics(service);
	record(service);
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

/* While another has the tracking, its tables would pass for growth. */
static int change_shifts(struct service *service)
{
	if (service->always || service->state == ABSENT)
		return 0;
	if (note_size(service))
		return -1;
	if (shifts_is_on(&service->shifts, units_monotonic_ms(), drand48()))
		return service->state == RESTING &&
		       (watch(service) || take_reading(service));
	if (service->has_readings && is_due_to_rotate(service))
		end_recording(service);
	if (service->state == TRACKING &&
	    kernel_source_leave(service->run.source))
		return -1;
	pause_for(service, RESTING, "resting between two shifts");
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
	if ((service->state != RESTING && watch(service)) ||
	    (due && (take_reading(service) || change_shifts(service))))
		return -1;
	now_ms = units_monotonic_ms();
	while (service->read_at_ms <= now_ms && service->state != ABSENT)
		service->read_at_ms += service->interval_ms;
	service->run.due_ms = now_ms + WATCH_MS;
	if (service->state == RESTING ||
	    (service->state == TRACKING &&
	     service->read_at_ms < service->run.due_ms))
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
	service->shifts.window_ms = service->window_ms;
	service->shifts.ram_bytes = ram_bytes();
	srand48((long)units_wall_clock_ms());
	begin_watch(service);
	service->read_at_ms = units_monotonic_ms();
	err = begin_recording(service) || serve(service) ||
	      run_loop(run, WAIT_FOREVER, 0, serve, service);
	run_end(run);
	observer_free(&service->observer);

	/* Old figures must not pass for present ones. */
	service->state = ABSENT;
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

/* A shift is short, so its samples are dense, as far as their number allows. */
static void choose_defaults(struct tracking *tracking, bool always)
{
	uint64_t bytes = always ? SPARSEST_SAMPLE_BYTES : SERVICE_SAMPLE_BYTES;
	/* Each possible CPU has tables of its own. */
	uint64_t more =
		sysfile_possible_cpus() * (CAP_PER_CPU + sysconf(_SC_PAGESIZE));

	while (bytes < SPARSEST_SAMPLE_BYTES &&
	       ram_bytes() / bytes > SAMPLES_IN_RAM)
		bytes *= 2;
	more += ram_bytes() / RAM_PER_TRACKED / bytes * CAP_PER_SAMPLE;
	if (tracking->sample_bytes == NOT_GIVEN)
		tracking->sample_bytes = bytes;
	if (!tracking->max_memory_bytes)
		tracking->max_memory_bytes = LEAST_CAP + more / MIB * MIB;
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
		.run.options.outlasts_pipe = true,
		.run.options.keeps_status = true,
		.run.shortage.can_sample = true,
		.run.options.tracking = {
			.sample_bytes = NOT_GIVEN,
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

	choose_defaults(&service.run.options.tracking, service.always);
	if (!operands ||
	    tracking_options_check(&service.run.options.tracking) ||
	    explanations_load())
		return STATUS_ERROR;
	if (*operands) {
		log_error("service takes only options, not '%s'", *operands);
		return STATUS_ERROR;
	}
	return run_close(&service.run,
			 lock_and_track(&service) ? STATUS_ERROR : STATUS_OK);
}
