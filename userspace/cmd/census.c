// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc census: names the memory that was there before anyone looked.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "cmd/commands.h"
#include "host/caches.h"
#include "host/context.h"
#include "host/levels.h"
#include "host/pageflags.h"
#include "inspect/cgroups.h"
#include "inspect/page_pools.h"
#include "inspect/shapes.h"
#include "kernel/loader.h"
#include "options/options.h"
#include "output/census.h"
#include "output/progress.h"
#include "run/dump_machine.h"
#include "run/newcomers.h"
#include "store/schema.h"

#define FIELD(name) offsetof(struct count, name)
#define DEFAULT_TOP 5

struct count {
	struct run run;
	const char *cache, *by;
	bool pages, cgroups;
	uint64_t threads;
	struct dump_paths paths;
	struct dump dump;
	struct usage usage;
	struct machine machine;
	struct newcomers newcomers;
	struct census census;
};

static const char usage[] =
	"Usage: memalloc census [--cache NAME | --pages | --cgroups] [--dump FILE] [OPTION...]\n"
	"Say what is in the kernel's memory now, however long ago it was allocated.\n"
	"It loads the module only with -d. A crash dump needs neither that nor root.\n";

static const struct option_spec specs[] = {
	{ 0, "cache", "NAME", "what fills this slab cache, and who holds it",
	  option_text, FIELD(cache) },
	{ 0, "pages", NULL, "the same for pages of no known kind", option_flag,
	  FIELD(pages) },
	{ 0, "cgroups", NULL, "what pins the dying cgroups", option_flag,
	  FIELD(cgroups) },
	{ 0, "dump", "FILE", "read this crash dump, not the running kernel",
	  option_text, FIELD(paths.dump) },
	{ 0, "kallsyms", "FILE", "its symbols, for a kernel before 6.0",
	  option_text, FIELD(paths.kallsyms) },
	{ 0, "btf", "FILE", "its types, for a kernel that has none",
	  option_text, FIELD(paths.btf) },
	{ 0, "by", "holder", "also sum the shapes by their holders",
	  option_text, FIELD(by) },
	{ 'd', "duration", "SEC",
	  "first track for this long, to find the stacks", option_seconds,
	  FIELD(run.options.duration_ms), 1 },
	{ 't', "top", "N", "caches, callers or shapes to show (5)",
	  option_number, FIELD(run.options.top), 1, 1000 },
	{ 'o', "output", "FILE",
	  "also write the report here; or name the package", option_text,
	  FIELD(run.options.sink.output) },
	{ 0, "format", "FORMAT", "text or json", option_format,
	  FIELD(run.options.sink.format), 0, FORMAT_JSON },
	{ 0, "package", NULL, "keep the results in NAME.tar.gz", option_flag,
	  FIELD(run.options.sink.package) },
	{},
};

static int count_all(struct count *count)
{
	struct census *census = &count->census;
	struct memory *memory = &count->machine.memory;
	struct levels levels = levels_of_usage(&count->usage);

	/* The kernel's memory only makes this faster. */
	log_set_quiet(true);
	machine_open(&count->machine);
	log_set_quiet(false);
	if (pageflags_read(memory, false))
		return -1;
	census->was_interrupted = memory->was_interrupted;
	levels_sum_kinds(census, &levels, &memory->pages);
	levels_read(census, &count->usage);
	if (usage_find(&count->usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS))
		census_note(census, "Dying cgroups: %" PRId64 ".",
			    usage_value(&count->usage, GAUGE_DERIVED,
					USAGE_DYING_CGROUPS));
	return 0;
}

static void note_cache(struct count *count, const struct sampling *sampling)
{
	uint64_t used = sampling->bytes + sampling->skipped_bytes;
	struct census *census = &count->census;

	census_note(census,
		    "%s has %s in use, of which %zu objects were sampled.",
		    count->cache, units_size(used).text, sampling->count);
	if (100 * sampling->skipped_bytes > used)
		census_note(
			census,
			"The shapes leave out %s, in slabs that a CPU has taken.",
			units_size(sampling->skipped_bytes).text);
	if (sampling->hole_bytes > used)
		census_note(
			census,
			"It is mostly holes: another %s is in free slots, of slabs that a few objects keep.",
			units_size(sampling->hole_bytes).text);
}

static void find_shapes(struct count *count, struct atlas *atlas)
{
	struct census *census = &count->census;
	struct sampling sampling = {};
	bool has_stack = false;

	if (count->cache) {
		sampling_of_cache(&sampling, atlas, count->cache);
		note_cache(count, &sampling);
	} else {
		page_pools_count(census, atlas);
		sampling_of_pages(&sampling, atlas);
		census_note(
			census,
			"%s is in pages of no known kind, with large kmalloc. %zu were sampled.",
			units_size(sampling.bytes).text, sampling.count);
	}
	newcomers_join(&count->newcomers, &sampling, atlas);
	shapes_find(census, atlas, &sampling);
	free(sampling.items);

	for (size_t i = 0; i < census->shape_count; i++)
		has_stack |= !!census->shapes[i].likely_stack;
	if (count->run.options.duration_ms && !has_stack)
		census_note(
			census,
			"No new allocation looked like these. The leak may have stopped, or be slower than the watch.");
	if (census->shape_count && !census->shapes->likely_stack &&
	    !count->run.options.duration_ms)
		census->next = count->pages ?
				       "census --pages -d 60" :
				       levels_command(census,
						      "census -d 60 --cache",
						      count->cache, NULL);
}

/* Under kptr_restrict=2 the module names addresses, so it stays after its tracking. */
static int track_and_find_names(struct count *count)
{
	struct tracking *tracking = &count->run.options.tracking;
	bool tracks = count->run.options.duration_ms;
	int err = 0;

	if (tracks && loader_acquire())
		return -1;
	machine_find_names(&count->machine);
	if (!tracks)
		return 0;
	*tracking =
		(struct tracking){ .cache = count->cache,
				   .allocators = count->pages ? "page" : "slab",
				   .no_user_pages = true,
				   .owners = "none",
				   .strict = true };
	err = newcomers_gather(&count->newcomers, &count->run);
	loader_release();
	return err;
}

static int explain(struct count *count, struct atlas *atlas)
{
	if (count->cgroups)
		return cgroups_explain(&count->census, atlas);
	find_shapes(count, atlas);
	return 0;
}

static int look_into_memory(struct count *count)
{
	struct memory *memory = &count->machine.memory;
	struct census *census = &count->census;
	struct atlas atlas = {};
	int err;

	if (machine_open(&count->machine) ||
	    (!count->cgroups && track_and_find_names(count)))
		return -1;
	if (!count->cgroups && !count->machine.namer)
		census_note(
			census,
			"Symbols are missing: kernel.kptr_restrict hides their addresses. With the module loaded, they have names: modprobe memalloc start=0");
	err = machine_survey(&count->machine, &atlas, census->profile) ?:
		      explain(count, &atlas);
	atlas_close(&atlas);
	census->was_interrupted = memory->was_interrupted;
	return err;
}

static int check_cache(const struct count *count)
{
	const struct usage *now = &count->usage;

	for (size_t i = 0; i < now->count; i++) {
		if (now->gauges[i].kind == GAUGE_CACHE &&
		    profile_cache_goes_by(count->census.profile,
					  now->gauges[i].name, count->cache))
			return 0;
	}
	/* Without root there is no list, and the lack of root is the better message. */
	if (!usage_find(now, GAUGE_DERIVED, USAGE_SLAB_OBJECTS))
		return 0;
	return log_error(
		"there is no slab cache named '%s'; /proc/slabinfo lists them",
		count->cache);
}

static int look_at_host(struct count *count)
{
	struct profile *profile = count->census.profile;
	struct utsname host;

	uname(&host);
	profile->hostname = profile_intern(profile, host.nodename);
	profile->kernel_release = profile_intern(profile, host.release);
	profile->time_ms = units_wall_clock_ms();
	caches_find_aliases(profile, CACHES_FOLDER);
	if (usage_read_kernel(&count->usage, "") ||
	    (count->cache && check_cache(count)))
		return -1;
	if (count->cache || count->pages || count->cgroups ?
		    look_into_memory(count) :
		    count_all(count))
		return -1;
	shortage_note(&count->run.shortage, profile);
	for (size_t i = 0; i < profile->blind_spots.count; i++)
		census_note(&count->census, "Blind spot: %s: %s",
			    profile->blind_spots.items[i].name,
			    profile->blind_spots.items[i].text);
	return 0;
}

static void note_slab(void *context, const struct slab *slab)
{
	*(bool *)context = true;
}

static int check_dumped_cache(const struct count *count, struct atlas *atlas)
{
	bool has_slab = false;

	slabs_visit(&atlas->slabs, count->cache, note_slab, &has_slab);
	if (has_slab || atlas->memory->was_interrupted)
		return 0;
	return log_error(
		"%s has no objects of a slab cache named '%s'; the census without --cache lists its caches",
		count->paths.dump, count->cache);
}

/* A command that only looks is for the same dump. One that tracks is for the host. */
static const char *aim_at_dump(struct count *count, const char *command)
{
	const char *const words[][2] = { { "--dump", count->paths.dump },
					 { "--kallsyms",
					   count->paths.kallsyms },
					 { "--btf", count->paths.btf } };
	char *line;

	if (strncmp(command, "census", strlen("census")) != 0)
		return command;
	line = alloc_string(command);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i][1]) {
			context_append_word(&line, words[i][0]);
			context_append_word(&line, words[i][1]);
		}
	}
	return profile_adopt(count->census.profile, line);
}

static void sum_up_dump(struct count *count, struct atlas *atlas)
{
	struct census *census = &count->census;

	dump_sum_up(&count->dump, census, atlas);
	census->next = aim_at_dump(count, census->next);
	for (size_t i = 0; i < census->abnormal_count; i++)
		census->abnormal[i].next =
			aim_at_dump(count, census->abnormal[i].next);
}

static int look_at_dump(struct count *count)
{
	struct census *census = &count->census;
	struct sink *sink = &count->run.sink;
	struct atlas atlas = {};
	int err;

	/* What befalls this host has no bearing on a dump. */
	shortage_close(&count->run.shortage);
	recorder_omit_host(sink->recorder);
	err = outfile_spare(&sink->file, count->paths.dump) ||
	      outfile_spare(&sink->file, count->paths.kallsyms) ||
	      outfile_spare(&sink->file, count->paths.btf) ||
	      dump_machine_open(&count->machine, &count->dump, &count->paths,
				&atlas, census->profile) ||
	      (count->cache && check_dumped_cache(count, &atlas));
	if (!err)
		dump_note(&count->dump, census);
	if (!err && (count->cache || count->pages || count->cgroups))
		err = explain(count, &atlas);
	else if (!err)
		sum_up_dump(count, &atlas);
	atlas_close(&atlas);
	census->was_interrupted = count->machine.memory.was_interrupted;
	return err ? -1 : dump_file_check(&count->dump.file);
}

static int take_census(struct count *count)
{
	if (count->paths.dump ? look_at_dump(count) : look_at_host(count))
		return -1;
	if (count->census.was_interrupted)
		census_note(
			&count->census,
			"Interrupted: this is only what was known by then.");
	return 0;
}

static int attach(struct count *count, const char *name, bool is_json)
{
	size_t length;
	char *text;
	FILE *out = alloc_check(open_memstream(&text, &length));
	int err = 0;

	if (is_json)
		err = census_print_json(out, &count->census);
	else
		census_print_text(out, &count->census, count->run.options.top);
	fclose(out);
	err = err ?: recorder_attach(count->run.sink.recorder, name, text);
	free(text);
	return err;
}

static int report(struct count *count)
{
	struct sink *sink = &count->run.sink;
	struct profile *profile = count->census.profile;

	progress_clear();
	/* The frames' addresses would be the only ones in it. */
	for (size_t i = 0; i < profile->frame_count; i++)
		profile->frames[i]->address = 0;
	if (sink->recorder && (attach(count, MEMBER_PAGE, true) ||
			       attach(count, MEMBER_TEXT, false)))
		return -1;
	if (sink->options.format == FORMAT_JSON)
		return census_print_json(sink->out, &count->census);
	census_print_text(sink->out, &count->census, count->run.options.top);
	return 0;
}

static int check_arguments(const struct count *count, char **operands)
{
	if (*operands)
		return log_error(
			"census takes only options, not '%s'; a cache is named with --cache",
			*operands);
	if (!!count->cache + count->pages + count->cgroups > 1)
		return log_error(
			"give only one of --cache, --pages and --cgroups");
	if (count->by && strcmp(count->by, "holder") != 0)
		return log_error("a census takes only --by holder, not '%s'",
				 count->by);
	if (count->by && !count->cache && !count->pages)
		return log_error(
			"--by holder needs --cache or --pages; for all memory by holder, run memalloc doctor");
	if (count->run.options.duration_ms && count->paths.dump)
		return log_error(
			"--duration tracks the running kernel, so it does not go with --dump");
	if ((count->paths.kallsyms || count->paths.btf) && !count->paths.dump)
		return log_error("--kallsyms and --btf need --dump");
	if (count->run.options.duration_ms && !count->cache && !count->pages)
		return log_error("--duration needs --cache or --pages");
	return 0;
}

int cmd_census(int argc, char **argv)
{
	struct count count = { .run.options = { .sink.echoes = true,
						.outlasts_pipe = true,
						.top = DEFAULT_TOP } };
	const struct option_group groups[] = {
		{ specs, &count }, { machine_options, &count.threads }, {}
	};
	const struct command_line line = { "census", usage, groups, true };
	char **operands = options_parse(&line, argc, argv);
	int status = STATUS_ERROR;

	if (!operands || check_arguments(&count, operands))
		return STATUS_ERROR;
	count.run.profile = profile_new();
	count.census.profile = count.run.profile;
	count.census.is_by_holder = count.by;
	machine_init(&count.machine, &count.run.waiter, count.threads);
	if (!run_open(&count.run, "census", NULL) && !take_census(&count) &&
	    !report(&count))
		status = count.census.was_interrupted ? STATUS_INCONCLUSIVE :
							STATUS_OK;
	machine_close(&count.machine);
	dump_close(&count.dump);
	free(count.newcomers.items);
	census_free(&count.census);
	usage_free(&count.usage);
	return run_close(&count.run, status);
}
