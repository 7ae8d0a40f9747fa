// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc doctor: without the module, says whether it could be loaded, what
 * is growing or abnormally large, and which command to run next.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "host/caches.h"
#include "host/levels.h"
#include "host/sysfile.h"
#include "kernel/modfile.h"
#include "options/options.h"
#include "output/census.h"
#include "output/json.h"
#include "output/text.h"
#include "run/stacks.h"

#define DEFAULT_DURATION_MS (5 * MS_PER_SECOND)
#define SUSPECTS_SHOWN 10
/* /proc counts in slabs and per-CPU batches, so less than this is noise. */
#define GROWTH_MIN_BYTES ((int64_t)(256 * KIB))
#define DYING_CGROUPS_MANY 1000
/* Above this much in one cache, exact tracking would reach its memory cap. */
#define SAMPLE_ABOVE_BYTES ((int64_t)(4 * GIB))

enum reading {
	FIRST,
	MIDDLE,
	LAST,
	READINGS
};

struct suspect {
	const struct gauge *gauge;
	int64_t growth;
};

struct doctor {
	struct run run;
	/* Whether the module could be used, and the lines that say so. */
	bool is_usable;
	char *notes;
	struct usage readings[READINGS];
	enum reading next;
	/* Of the last reading. */
	struct census levels;
	struct suspect *suspects;
	size_t suspect_count;
};

/* The gauges worth watching, beside caches and processes. */
static const struct {
	const char *name;
	/* What follows "memalloc" in the next command. */
	const char *arguments;
} watched[] = {
	{ "SUnreclaim", "leaks --allocators slab" },
	{ "SReclaimable", "--by command --allocators slab -d 30 -i 30" },
	{ "VmallocUsed", "leaks --allocators vmalloc" },
	{ "Percpu", "leaks --allocators percpu" },
	{ "PageTables", "--by command --allocators page -d 30 -i 30" },
	{ "KernelStack", "--by command --no-user-pages -d 30 -i 30" },
	{ "Shmem", "leaks --allocators page" },
	{ USAGE_UNACCOUNTED, "leaks --allocators page" },
	{ USAGE_DYING_CGROUPS, "census --cgroups" },
};

static const char usage[] =
	"Usage: memalloc doctor [-d SEC] [--format json]\n"
	"Say whether the module can be loaded, what is growing or too large, and what to\n"
	"run next.\n";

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
		  "vmalloc and bulk allocations would not be seen" },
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

static int take_reading(void *context)
{
	struct doctor *doctor = context;
	struct usage *reading = &doctor->readings[doctor->next];
	struct run *run = &doctor->run;

	if (run->wake == WAKE_SIGNAL)
		return log_error("interrupted");
	run->is_last = doctor->next++ == LAST;
	run->due_ms += run->options.duration_ms / LAST;
	if (usage_read_kernel(reading, ""))
		return -1;
	usage_read_processes(reading, "");
	return 0;
}

static const char *watched_arguments(const struct gauge *gauge)
{
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		if (!strcmp(watched[i].name, gauge->name))
			return watched[i].arguments;
	}
	return NULL;
}

static bool is_count(const struct gauge *gauge)
{
	return gauge->kind == GAUGE_DERIVED &&
	       !strcmp(gauge->name, USAGE_DYING_CGROUPS);
}

static bool is_specific(const struct gauge *gauge)
{
	return gauge->kind == GAUGE_CACHE || gauge->kind == GAUGE_PROCESS;
}

/* 0 unless it rose in both halves of the watch, and by more than noise. */
static int64_t steady_growth(const struct usage *readings,
			     const struct gauge *last)
{
	const struct gauge *first = usage_match(&readings[FIRST], last);
	const struct gauge *middle = usage_match(&readings[MIDDLE], last);
	int64_t growth;

	if (!first || !middle || first->value >= middle->value ||
	    middle->value >= last->value)
		return 0;
	growth = last->value - first->value;
	return is_count(last) || growth >= GROWTH_MIN_BYTES ? growth : 0;
}

/* A cache comes before the total that holds it and is only a little larger. */
static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;
	int64_t a_weight = a->growth * (1 + is_specific(a->gauge));
	int64_t b_weight = b->growth * (1 + is_specific(b->gauge));

	return (a_weight < b_weight) - (a_weight > b_weight);
}

static size_t find_suspects(const struct usage *readings,
			    struct suspect *suspects)
{
	size_t count = 0;

	for (size_t i = 0; i < readings[LAST].count; i++) {
		const struct gauge *gauge = &readings[LAST].gauges[i];
		int64_t growth = steady_growth(readings, gauge);

		if (growth && (is_specific(gauge) || watched_arguments(gauge)))
			suspects[count++] = (struct suspect){ gauge, growth };
	}
	qsort(suspects, count, sizeof(*suspects), compare_suspects);
	return count;
}

static void print_suspect(const struct suspect *suspect,
			  const struct profile *aliases)
{
	const struct gauge *gauge = suspect->gauge;
	char *cache = names_cache(aliases, gauge->name);

	if (is_count(gauge))
		printf("%+12" PRId64 " %12" PRId64 "  ", suspect->growth,
		       gauge->value);
	else
		printf("%12s %12s  ", units_change(suspect->growth).text,
		       units_size(gauge->value > 0 ? gauge->value : 0).text);

	if (gauge->kind == GAUGE_CACHE)
		text_line(stdout, "slab cache %s", cache);
	else if (gauge->pid)
		text_line(stdout, "process %d, %s", gauge->pid, gauge->name);
	else
		text_line(stdout, "%s", gauge->name);
	free(cache);
}

static void print_suspects(const struct suspect *suspects, size_t count,
			   const struct profile *aliases)
{
	if (count)
		printf("%12s %12s  growing\n", "change", "now");
	else
		puts("Nothing grew steadily.");
	for (size_t i = 0; i < count && i < SUSPECTS_SHOWN; i++)
		print_suspect(&suspects[i], aliases);
}

static void print_levels(const struct usage *now)
{
	const struct gauge *kernel, *unaccounted, *dying;

	kernel = usage_find(now, GAUGE_DERIVED, USAGE_KERNEL);
	unaccounted = usage_find(now, GAUGE_DERIVED, USAGE_UNACCOUNTED);
	dying = usage_find(now, GAUGE_DERIVED, USAGE_DYING_CGROUPS);
	printf("\nKernel memory: %s, of which %s is in no line of /proc/meminfo.\n",
	       units_size(kernel->value > 0 ? kernel->value : 0).text,
	       units_size(unaccounted->value > 0 ? unaccounted->value : 0).text);
	if (dying)
		printf("Dying cgroups: %" PRId64 "%s\n", dying->value,
		       dying->value < DYING_CGROUPS_MANY ?
			       "." :
			       ", which is many: each holds percpu memory.");
	if (!usage_find(now, GAUGE_DERIVED, USAGE_SLAB_OBJECTS))
		puts("Slab caches: not watched, as /proc/slabinfo needs root.");
}

static const char *choose_next(struct census *levels, const struct gauge *gauge)
{
	const char *arguments;

	if (!gauge)
		return levels->next;
	if (gauge->kind == GAUGE_PROCESS)
		return census_text(levels, "leaks -p %d", gauge->pid);
	if (gauge->kind != GAUGE_CACHE)
		return watched_arguments(gauge);
	arguments = levels_command(levels, "leaks --cache", gauge->name,
				   "leaks --allocators slab");
	if (gauge->value > SAMPLE_ABOVE_BYTES)
		return census_text(levels, "%s --sample-bytes 64K", arguments);
	return arguments;
}

static void print_next(const char *arguments, bool usable)
{
	/* A census needs no module. */
	usable |= !strncmp(arguments, "census", strlen("census"));
	printf("\nNext%s: %smemalloc %s\n",
	       usable ? "" : ", once the module can be loaded",
	       geteuid() ? "sudo " : "", arguments);
}

static struct json_object *suspect_json(const struct suspect *suspect)
{
	static const char *const kinds[] = { [GAUGE_MEMINFO] = "meminfo",
					     [GAUGE_CACHE] = "cache",
					     [GAUGE_PROCESS] = "process",
					     [GAUGE_DERIVED] = "derived",
					     NULL };
	const struct gauge *gauge = suspect->gauge;
	struct json_object *object = json_record(gauge, COLUMN(gauge, name),
						 COLUMN(gauge, kind, kinds));

	if (gauge->pid)
		json_set(object, "pid", gauge->pid);
	json_set(object, is_count(gauge) ? "count" : "bytes", gauge->value);
	json_set(object, is_count(gauge) ? "growth_count" : "growth_bytes",
		 suspect->growth);
	return object;
}

static void set_gauge(struct json_object *root, const char *key,
		      const struct doctor *doctor, const char *name)
{
	const struct gauge *gauge =
		usage_find(&doctor->readings[LAST], GAUGE_DERIVED, name);

	if (gauge)
		json_set(root, key, MAX(gauge->value, 0));
}

static void print_json(const struct doctor *doctor, const char *next)
{
	struct json_object *root = json_document("memalloc-doctor"), *list;

	json_set(root, "module_usable", doctor->is_usable);
	json_set(root, "notes", json_lines(doctor->notes));
	json_set(root, "elapsed_ms", doctor->run.options.duration_ms);
	list = json_set(root, "growing", json_new_array());
	for (size_t i = 0; i < doctor->suspect_count; i++)
		json_append(list, suspect_json(&doctor->suspects[i]));
	set_gauge(root, "kernel_bytes", doctor, USAGE_KERNEL);
	set_gauge(root, "unaccounted_bytes", doctor, USAGE_UNACCOUNTED);
	set_gauge(root, "dying_cgroups", doctor, USAGE_DYING_CGROUPS);
	set_gauge(root, "slab_object_bytes", doctor, USAGE_SLAB_OBJECTS);
	json_set(root, "abnormal", census_abnormal_json(&doctor->levels));
	json_set(root, "next", next);
	json_print(stdout, root);
}

static void look_at_host(struct doctor *doctor)
{
	size_t size;
	FILE *out = alloc_check(open_memstream(&doctor->notes, &size));

	doctor->is_usable = print_module(out);
	print_switches(out);
	fclose(out);
	alloc_check(doctor->notes);
}

static int examine(struct doctor *doctor)
{
	const struct usage *readings = doctor->readings;
	struct run *run = &doctor->run;
	bool is_json = run->options.sink.format == FORMAT_JSON;
	struct census *levels = &doctor->levels;
	const char *next;

	run->profile = profile_new();
	levels->profile = run->profile;
	look_at_host(doctor);
	if (!is_json)
		printf("%s\nWatching /proc for %g s.\n", doctor->notes,
		       (double)run->options.duration_ms / MS_PER_SECOND);
	fflush(stdout);
	run->due_ms = units_monotonic_ms();
	if (run_loop(run, WAIT_FOREVER, 0, take_reading, doctor))
		return -1;
	doctor->suspects =
		alloc_zeroed(readings[LAST].count, sizeof(struct suspect));
	doctor->suspect_count = find_suspects(readings, doctor->suspects);
	caches_find_aliases(levels->profile, CACHES_FOLDER);
	levels_read(levels, &readings[LAST]);
	next = choose_next(
		levels, doctor->suspect_count ? doctor->suspects->gauge : NULL);
	if (is_json) {
		print_json(doctor, next);
		return 0;
	}
	print_suspects(doctor->suspects, doctor->suspect_count,
		       levels->profile);
	print_levels(&readings[LAST]);
	census_print_abnormal(stdout, levels);
	print_next(next, doctor->is_usable);
	return 0;
}

int cmd_doctor(int argc, char **argv)
{
	struct doctor doctor = { .run.options = { .duration_ms =
							  DEFAULT_DURATION_MS,
						  .outlasts_pipe = true } };
	const struct option_group groups[] = {
		{ doctor_specs, &doctor.run.options },
		{ run_format_options, &doctor.run.options },
		{},
	};
	const struct command_line line = { "doctor", usage, groups };
	char **operands = options_parse(&line, argc, argv);
	int err;

	if (!operands)
		return STATUS_ERROR;
	if (*operands)
		err = log_error("doctor takes no operand, not '%s'", *operands);
	else
		err = run_open(&doctor.run, "doctor", NULL) ?: examine(&doctor);
	for (int i = FIRST; i < READINGS; i++)
		usage_free(&doctor.readings[i]);
	census_free(&doctor.levels);
	free(doctor.suspects);
	free(doctor.notes);
	return run_close(&doctor.run, err ? STATUS_ERROR : STATUS_OK);
}
