// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the whole service for days, on a made-up host with a made-up clock. The recordings,
 * the metrics and the reports are real.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "host/context.h"
#include "host/gauges.h"
#include "host/inventory.h"
#include "host/oom_kills.h"
#include "host/sysfile.h"
#include "kernel/source.h"
#include "run/waiter.h"
#include "store/recording.h"
#include "store/rotation.h"
#include "support/capture.h"
#include "support/load.h"
#include "support/scratch.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define MINUTE (60 * MS_PER_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER UINT64_MAX
/* 2026-01-01 00:00:00 UTC */
#define START_MS 1767225600000ULL
/* The service is woken less often than it asks for, as on a busy host. */
#define TICK_MS (10 * MS_PER_SECOND)
#define STACKS 60
#define LEAKING 0
#define OBJECT_BYTES 1024
#define WEIGHT (SERVICE_SAMPLE_BYTES / OBJECT_BYTES)
#define LEAK_BYTES_PER_HOUR 1000000
/* As in packaging/memalloc.rules.yml. */
#define ALERT_BYTES_PER_HOUR (512 * KIB)
#define ALERT_RANGE_MS (15 * MINUTE)
#define ALERT_FOR_MS (25 * MINUTE)

/* The service runs in a child, so this is shared memory. Times are since the start. */
struct world {
	uint64_t now_ms, stop_ms;
	bool crashes;
	unsigned int boot;
	unsigned short random[3];
	uint64_t leak_ms, full_from_ms, full_to_ms, away_from_ms, away_to_ms;
	/* From then on a process takes 1 GiB a minute, for 3.5 minutes, and is killed. */
	uint64_t hog_ms;
	uint64_t first_seen_ms, last_seen_ms, alert_ms;
	/* The most of each day. */
	uint64_t heap_bytes[8], disk_bytes[8];
};

static struct world *world;

static struct sample {
	uint32_t stack;
	uint64_t birth_ms, death_ms;
} samples[4096];
static size_t sample_count;
static uint64_t began_ms, sampled_ms;

/* SQLite calls these too. A crash of the made-up host loses no writes. */
int fsync(int fd)
{
	return 0;
}

int fdatasync(int fd)
{
	return 0;
}

uint64_t __wrap_units_monotonic_ms(void)
{
	return HOUR + world->now_ms;
}

uint64_t __wrap_units_wall_clock_ms(void)
{
	return START_MS + world->now_ms;
}

time_t __wrap_time(time_t *unused)
{
	return (time_t)((START_MS + world->now_ms) / MS_PER_SECOND);
}

uint64_t __wrap_limits_update(void)
{
	return GIB;
}

char *__wrap_context_boot_id(void)
{
	return alloc_printf("boot %u", world->boot);
}

static bool is_between(uint64_t from_ms, uint64_t to_ms)
{
	return world->now_ms >= from_ms && world->now_ms < to_ms;
}

static uint64_t kill_ms(void)
{
	return world->hog_ms == NEVER ? NEVER : world->hog_ms + 7 * MINUTE / 2;
}

static uint64_t hog_bytes(void)
{
	if (!is_between(world->hog_ms, kill_ms()))
		return 0;
	return (world->now_ms - world->hog_ms) * GIB / MINUTE;
}

uint64_t __wrap_available_on_host(void)
{
	return 7 * GIB / 2 - hog_bytes();
}

/* Each reading has a job with a new name, which must not pile up anywhere. */
int __wrap_inventory_survey(struct inventory *inventory, struct survey *survey,
			    bool visits_all)
{
	uint32_t cgroup = inventory_cgroup(inventory, "/app");
	const struct {
		pid_t pid;
		const char *name;
		uint64_t bytes;
	} processes[] = {
		{ 10, "db", 300 * MIB },
		{ 11, "hog", hog_bytes() },
		{ (pid_t)(100 + world->now_ms / TICK_MS), "job", 2 * MIB },
	};

	for (size_t i = 0; i < ARRAY_SIZE(processes); i++) {
		uint32_t at = inventory_process(
			inventory, cgroup, processes[i].pid, processes[i].name);

		inventory->holders[at].holdings[HOLDING_ANONYMOUS].bytes =
			(int64_t)processes[i].bytes;
	}
	return 0;
}

int __wrap_gauges_read_kernel(struct gauges *gauges, struct watch *watch,
			      const struct profile *profile)
{
	return 0;
}

void __wrap_oom_kills_open(struct oom_kills *kills)
{
	*kills = (struct oom_kills){ .is_open = true,
				     .count_before = world->now_ms >= kill_ms(),
				     .log_fd = -1 };
}

void __wrap_oom_kills_update(struct oom_kills *kills)
{
	if (!kills->is_open || kills->count || kills->count_before ||
	    world->now_ms < kill_ms())
		return;
	kills->count = 1;
	oom_kills_parse(
		kills,
		"3,1,1,-;Out of memory: Killed process 11 (hog) total-vm:1kB, anon-rss:3670016kB\n");
}

static void add_sample(uint32_t stack, uint64_t lifetime_ms)
{
	size_t at = 0;

	while (at < sample_count && samples[at].death_ms > sampled_ms)
		at++;
	sample_count = MAX(sample_count, at + 1);
	samples[at] =
		(struct sample){ stack, sampled_ms, sampled_ms + lifetime_ms };
}

/* An innocent stack is sampled every two hours, and keeps an object for up to five. */
static void take_samples(void)
{
	for (; sampled_ms < world->now_ms; sampled_ms += TICK_MS) {
		if (sampled_ms >= world->leak_ms &&
		    erand48(world->random) * HOUR * SERVICE_SAMPLE_BYTES <
			    LEAK_BYTES_PER_HOUR * TICK_MS)
			add_sample(LEAKING, 365 * DAY);
		if (erand48(world->random) * 2 * HOUR < STACKS * TICK_MS)
			add_sample(1 + nrand48(world->random) % (STACKS - 1),
				   nrand48(world->random) % (5 * HOUR));
	}
}

static void describe_stacks(struct profile *profile)
{
	for (uint32_t id = 0; id < STACKS; id++) {
		char name[32];
		struct frame frame = { .symbol = name, .module = "driver" };
		struct stack stack = { id, .depth = 1, .module = "driver" };
		struct site site = { id,
				     .allocator = ALLOCATOR_SLAB,
				     .class = CLASS_OTHER,
				     .size_class = 10,
				     .cache = "kmalloc-1k",
				     .cgroup = "/app",
				     .comm = "db" };

		snprintf(name, sizeof(name), "%s_%u",
			 id == LEAKING ? "leak" : "keep", id);
		site.stack = profile_add_stack(profile, &stack, &frame);
		profile_add_site(profile, &site);
	}
	context_name_host(profile);
	profile->sampled = true;
}

static int read_samples(struct source *source, struct profile *profile,
			bool ages)
{
	if (!profile->site_count)
		describe_stacks(profile);
	take_samples();
	profile_begin_reading(profile);
	profile_add_note(profile, &profile->settings, "sample_bytes", "65536");
	profile->time_ms = START_MS + world->now_ms;
	profile->elapsed_ms = world->now_ms - began_ms;
	for (const struct sample *s = samples; s < samples + sample_count;
	     s++) {
		struct site *site = profile->sites[s->stack];

		if (s->death_ms <= world->now_ms)
			continue;
		site->counts.objects += WEIGHT;
		site->counts.allocs += WEIGHT;
		site->counts.bytes += SERVICE_SAMPLE_BYTES;
		site->counts.alloc_bytes += SERVICE_SAMPLE_BYTES;
		site_cohorts(site)->weight = WEIGHT;
		site->cohorts->objects[memalloc_cohort(s->birth_ms - began_ms,
						       source->cohort_start_ms,
						       source->cohort_ms)]++;
	}
	return 0;
}

static void close_source(struct source *source)
{
}

static void begin_tracking(void)
{
	began_ms = world->now_ms;
	sampled_ms = world->now_ms;
	sample_count = 0;
}

struct source *__wrap_kernel_source_open(const struct tracking *tracking)
{
	static const struct source_ops ops = { .read = read_samples,
					       .close = close_source };
	static struct source source = { &ops };

	begin_tracking();
	return &source;
}

int __wrap_kernel_source_role(struct source *source)
{
	return is_between(world->away_from_ms, world->away_to_ms) ?
		       KERNEL_ROLE_NONE :
		       KERNEL_ROLE_HOLDER;
}

int __wrap_kernel_source_restart(struct source *source)
{
	begin_tracking();
	source->was_reset = true;
	return __wrap_kernel_source_role(source);
}

static uint64_t disk_bytes(void)
{
	struct rotation_entry *entries;
	uint64_t bytes = 0;
	struct stat status;
	size_t count;

	rotation_list("state", &entries, &count);
	for (size_t i = 0; i < count; i++) {
		stat(entries[i].path, &status);
		bytes += status.st_size;
		free(entries[i].path);
	}
	free(entries);
	return bytes;
}

static void evaluate_alert(void)
{
	struct sysfile file = sysfile_open("state/memalloc.prom");

	if (world->now_ms > world->last_seen_ms + ALERT_RANGE_MS)
		world->first_seen_ms = 0;
	while (sysfile_next(&file)) {
		if (!sysfile_begins(file.line,
				    "memalloc_leak_bytes_per_hour{") ||
		    strtoull(strrchr(file.line, ' '), NULL, 10) <=
			    ALERT_BYTES_PER_HOUR)
			continue;
		world->first_seen_ms = world->first_seen_ms ?: world->now_ms;
		world->last_seen_ms = world->now_ms;
	}
	if (world->first_seen_ms && !world->alert_ms &&
	    world->now_ms >= world->first_seen_ms + ALERT_FOR_MS)
		world->alert_ms = world->now_ms;
}

/* gcc has no header for AddressSanitizer's count. */
typedef size_t byte_counter(void);

static void measure(void)
{
	byte_counter *allocated_bytes =
		dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes");
	uint64_t *heap = &world->heap_bytes[world->now_ms / DAY];
	uint64_t *disk = &world->disk_bytes[world->now_ms / DAY];

	*heap = MAX(*heap, allocated_bytes());
	*disk = MAX(*disk, disk_bytes());
}

enum wake __wrap_waiter_wait(struct waiter *waiter, uint64_t deadline_ms,
			     int fd)
{
	struct rlimit size;

	if (world->now_ms % (5 * MINUTE) == 0)
		evaluate_alert();
	if (world->now_ms % HOUR == 0)
		measure();
	world->now_ms += TICK_MS;
	getrlimit(RLIMIT_FSIZE, &size);
	size.rlim_cur = is_between(world->full_from_ms, world->full_to_ms) ?
				0 :
				size.rlim_max;
	setrlimit(RLIMIT_FSIZE, &size);
	if (world->now_ms < world->stop_ms)
		return WAKE_DEADLINE;
	if (world->crashes)
		_exit(0);
	return WAKE_SIGNAL;
}

static void run_command(int (*command)(int argc, char **argv), char **argv)
{
	int argc = 0, status;

	while (argv[argc])
		argc++;
	fflush(NULL);
	if (!fork()) {
		if (!freopen("out", "w", stdout) ||
		    !freopen("log", "w", stderr))
			_exit(1);
		exit(command(argc, argv));
	}
	wait(&status);
	assert_int_equal(status, 0);
}

#define serve_until(ms, ...)                                                  \
	(world->stop_ms = (ms),                                               \
	 run_command(cmd_service, (char *[]){ "service", "--folder", "state", \
					      __VA_ARGS__ }))

/* The text lasts until the next call. */
static const char *text_of(const char *path)
{
	static char text[65536];
	FILE *file = fopen(path, "re");

	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

#define report(...)                                                          \
	(run_command(cmd_report, (char *[]){ "report", __VA_ARGS__, NULL }), \
	 text_of("out"))

static int begin_world(void **state)
{
	*world = (struct world){ .random = { 1 },
				 .leak_ms = NEVER,
				 .hog_ms = NEVER };
	return scratch_enter(state);
}

/* Every time without a reading that is longer than an interval, in minutes. */
static char *list_holes(uint64_t interval_ms)
{
	struct rotation_entry *entries;
	uint64_t last_ms = 0;
	char *holes = NULL;
	size_t count;

	assert_int_equal(rotation_list("state", &entries, &count), 0);
	for (size_t i = 0; i < count; i++) {
		struct profile *profile = profile_new();
		struct history history = {};
		struct origin origin;

		assert_int_equal(recording_load(entries[i].path,
						(struct selection){}, profile,
						&origin, &history),
				 0);
		for (size_t j = 0; j < history.point_count; j++) {
			uint64_t ms = history.points[j].time_ms - START_MS;

			if (ms > last_ms + interval_ms)
				alloc_append(&holes, " %" PRIu64 "-%" PRIu64,
					     last_ms / 60000, ms / 60000);
			last_ms = ms;
		}
		history_free(&history);
		profile_free(profile);
		free(entries[i].path);
	}
	free(entries);
	return holes;
}

static void test_a_week_with_restarts_a_full_disk_and_a_crash(void **state)
{
	const char *text;
	char *holes;

	world->leak_ms = 0;
	serve_until(6 * HOUR, "-i", "10m", NULL);
	serve_until(12 * HOUR, "-i", "10m", NULL);
	world->full_from_ms = 2 * DAY + MINUTE;
	world->full_to_ms = world->full_from_ms + 2 * HOUR;
	world->hog_ms = world->full_from_ms + HOUR;
	world->crashes = true;
	serve_until(6 * DAY + 9 * MINUTE, "-i", "10m", NULL);
	world->boot++;
	world->now_ms += 11 * MINUTE;
	assert_contains(report("state"),
			"2026-01-07 00:00:00  The host crashed");
	world->crashes = false;
	serve_until(7 * DAY, "-i", "10m", NULL);

	holes = list_holes(10 * MINUTE);
	assert_string_equal(holes, " 2880-3010 8640-8660");
	free(holes);
	text = report("state");
	assert_contains(
		text,
		"What happened:\n"
		"  2026-01-03 00:10:00  The service could not write for a while, as when the disk is full. It went on tracking.\n"
		"  2026-01-03 01:04:30  The host ran out of memory. The OOM killer ended hog (pid 11), which had 3.5 GiB of anonymous memory.\n"
		"  2026-01-07 00:00:00  The host crashed, hung or lost power: the recording ends here, and the host has booted since.\n\n");
	assert_contains(text, "2026-01-07 00:00:00, after 132.0 h of tracking");
	assert_contains(text,
			"0, leak_0 [driver], called by db, in /app: a leak");
	/* The fourth day and the sixth are of one run. */
	assert_in_range(world->heap_bytes[5], 1,
			world->heap_bytes[3] + 16 * KIB);
}

static void test_the_disk_stays_flat(void **state)
{
	char name[64];

	mkdir("state", 0700);
	for (int i = 0; i < 260; i++) {
		snprintf(name, sizeof(name),
			 "state/service-20251231T%02d%02d00Z.tar.gz", i / 60,
			 i % 60);
		fclose(fopen(name, "w"));
		assert_int_equal(truncate(name, 50 * KIB), 0);
	}
	serve_until(3 * DAY, "-i", "10m", "--max-disk", "16M", "--rotate", "6h",
		    NULL);
	for (int day = 0; day < 3; day++)
		assert_in_range(world->disk_bytes[day], 12 * MIB, 14 * MIB);
	assert_int_not_equal(
		access("state/service-20251231T000000Z.tar.gz", F_OK), 0);
}

static void test_a_kill_is_shown_with_the_moment_before(void **state)
{
	const char *text;

	world->hog_ms = HOUR;
	serve_until(3 * HOUR, "-i", "10m", "--rotate", "2h", NULL);
	assert_contains(text_of("state/memalloc.prom"),
			"\nmemalloc_oom_kills_total 1\n");
	text = report("state");
	assert_contains(text, "01:03:30  The host ran out of memory.");
	assert_contains(text, "from state/service-20260101T000000Z.tar.gz.");
	assert_contains(text, "At 2026-01-01 01:03:20, 170.7 MiB of ");
	assert_contains(
		text,
		"    +3.3 GiB   3.3 min      3.3 GiB  hog (pid 11) in /app: anonymous memory\n");
	assert_contains(text, "  300.0 MiB  db (pid 10) in /app: anon");
	assert_null(strstr(text, "Blind spot"));

	text = report("state", "--at", "2026-01-01 02:30");
	assert_contains(text, "At 2026-01-01 02:30:00, 3.5 GiB of ");
	assert_null(strstr(text, "hog"));
	assert_contains(
		report("state", "--format", "prometheus"),
		"memalloc_holder_bytes{holder=\"db (pid 10) in /app\",cgroup=\"/app\",kind=\"anonymous\"} 314572800\n");
}

static void test_a_kill_is_recorded_while_another_has_the_module(void **state)
{
	const char *text;

	world->away_from_ms = 10 * MINUTE;
	world->hog_ms = 20 * MINUTE;
	world->away_to_ms = 30 * MINUTE;
	serve_until(HOUR, NULL);
	text = report("state");
	assert_contains(text, "00:23:30  The host ran out of memory.");
	assert_contains(text, "3.3 GiB  hog (pid 11) in /app");
	assert_contains(text, "Blind spot: stacks: gave way");
}

static void test_a_killed_service_is_no_crash(void **state)
{
	serve_until(10 * MINUTE, NULL);
	assert_contains(
		report("state"),
		"No OOM kill or crash was recorded since 2026-01-01 00:00:00.");
	world->crashes = true;
	serve_until(20 * MINUTE, NULL);
	world->crashes = false;
	serve_until(30 * MINUTE, NULL);
	assert_contains(
		report("state"),
		"What happened:\n  2026-01-01 00:19:00  The service was killed");
}

static void test_a_dead_service_does_not_hide_a_kill(void **state)
{
	world->hog_ms = MINUTE;
	world->crashes = true;
	serve_until(10 * MINUTE, NULL);
	assert_contains(report("state"), "nearest to 2026-01-01 00:04:30,");
	world->boot++;
	assert_contains(report("state"), "nearest to 2026-01-01 00:09:00,");
}

static void assert_alerts_in_time(uint64_t leak_ms)
{
	*world = (struct world){ .random = { 1, leak_ms / MINUTE },
				 .leak_ms = leak_ms,
				 .hog_ms = NEVER };
	serve_until(leak_ms + 3 * HOUR + MINUTE, NULL);
	assert_in_range(world->alert_ms, leak_ms + 1, leak_ms + 3 * HOUR);
}

/* The short window is at its longest after 4 hours, and then at its shortest. */
static void test_a_megabyte_an_hour_alerts_within_three_hours(void **state)
{
	assert_alerts_in_time(0);
	assert_alerts_in_time(2 * HOUR + 30 * MINUTE);
	assert_alerts_in_time(13 * HOUR);
}

/* The rate is the short window's, whose sampling error is a sixth. */
static void test_a_leak_in_both_windows_is_one(void **state)
{
	const char *text;

	world->leak_ms = 0;
	world->crashes = true;
	serve_until(20 * HOUR, "-i", "5m", NULL);
	text = text_of("state/memalloc.prom");
	assert_contains(text, "\nmemalloc_leaks 1\n");
	text = strstr(text, "\nmemalloc_leak_bytes_per_hour{");
	assert_contains(
		text,
		"owner=\"leak_0\",module=\"driver\",cgroup=\"/app\",command=\"db\"}");
	assert_in_range(atoi(strchr(text, ' ')), LEAK_BYTES_PER_HOUR / 2,
			LEAK_BYTES_PER_HOUR * 3 / 2);
}

#define world_test(test) \
	cmocka_unit_test_setup_teardown(test, begin_world, scratch_leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		world_test(test_a_week_with_restarts_a_full_disk_and_a_crash),
		world_test(test_the_disk_stays_flat),
		world_test(test_a_kill_is_shown_with_the_moment_before),
		world_test(
			test_a_kill_is_recorded_while_another_has_the_module),
		world_test(test_a_killed_service_is_no_crash),
		world_test(test_a_dead_service_does_not_hide_a_kill),
		world_test(test_a_leak_in_both_windows_is_one),
		world_test(test_a_megabyte_an_hour_alerts_within_three_hours),
	};

	setenv("TZ", "UTC", 1);
	world = mmap(NULL, sizeof(*world), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
