// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc census: says what is in kernel memory now, without having tracked its
 * allocation.
 */
#include <inttypes.h>
#include <string.h>

#include "cmd/commands.h"
#include "host/caches.h"
#include "host/context.h"
#include "host/pageflags.h"
#include "host/totals.h"
#include "inspect/cgroups.h"
#include "inspect/page_pools.h"
#include "inspect/shapes.h"
#include "kernel/loader.h"
#include "options/options.h"
#include "output/census.h"
#include "output/progress.h"
#include "run/machine.h"
#include "run/new_objects.h"
#include "run/stacks.h"
#include "store/schema.h"

#define FIELD(name) offsetof(struct census_command, name)

struct census_command {
	struct run run;
	const char *cache, *by;
	bool pages, cgroups;
	uint64_t threads;
	struct dump_paths paths;
	struct usage usage;
	struct machine machine;
	struct new_objects new_objects;
	struct census census;
};

static const char usage[] =
	"Usage: memalloc census [--cache NAME | --pages | --cgroups] [--dump FILE] [OPTION...]\n"
	"Say what is in the kernel's memory now, however long ago it was allocated.\n"
	"It loads the module only with -d. A crash dump needs neither that nor root.\n";

static const struct option_spec specs[] = {
	{ 0, "cache", "NAME", "what fills this slab cache, and who holds it",
	  option_text, FIELD(cache) },
	{ 0, "pages", NULL, "what fills the pages of no known kind",
	  option_flag, FIELD(pages) },
	{ 0, "cgroups", NULL, "what pins the dying cgroups", option_flag,
	  FIELD(cgroups) },
	{ 0, "dump", "FILE", "read this crash dump, not the running kernel",
	  option_text, FIELD(paths.dump) },
	{ 0, "kallsyms", "FILE", "the dump's symbols, for a kernel before 6.0",
	  option_text, FIELD(paths.kallsyms) },
	{ 0, "btf", "FILE", "the dump's BTF, for a kernel built without it",
	  option_text, FIELD(paths.btf) },
	{ 0, "by", "holder", "also sum the memory by who holds it", option_text,
	  FIELD(by) },
	{ 'd', "duration", "SEC",
	  "first track this long, to find who allocates", option_seconds,
	  FIELD(run.options.duration_ms), 1 },
	{ 't', "top", "N", "rows in each table (5)", option_number,
	  FIELD(run.options.top), 1, 1000 },
	{ 'o', "output", "FILE",
	  "also write the report here; or name the package", option_text,
	  FIELD(run.options.sink.output) },
	{ 0, "package", NULL, "keep the results in NAME.tar.gz", option_flag,
	  FIELD(run.options.sink.package) },
	{},
};

static int count_all(struct census_command *cmd)
{
	struct census *census = &cmd->census;
	struct memory *memory = &cmd->machine.memory;
	struct usage now = {};
	struct totals totals;
	int err;

	/* /proc/kcore only speeds up the count of free pages, so a failure is no error. */
	log_set_quiet(true);
	machine_open(&cmd->machine);
	log_set_quiet(false);
	/* Opening it has taken pages from the CPUs' free lists, so count those again. */
	err = usage_read_totals(&now, "");
	totals = totals_of_usage(&now);
	usage_free(&now);
	if (err || pageflags_read(memory, false))
		return -1;
	census->was_interrupted = memory->was_interrupted;
	totals_sum_kinds(census, &totals, &memory->pages);
	totals_read(census, &cmd->usage);
	if (usage_find(&cmd->usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS))
		census_note(census, "Dying cgroups: %" PRId64 ".",
			    usage_value(&cmd->usage, GAUGE_DERIVED,
					USAGE_DYING_CGROUPS));
	return 0;
}

static void note_cache(struct census_command *cmd,
		       const struct sampling *sampling)
{
	uint64_t used = sampling->bytes + sampling->skipped_bytes;
	struct census *census = &cmd->census;

	census_note(census,
		    "%s has %s in use, of which %zu objects were sampled.",
		    cmd->cache, units_size(used).text, sampling->count);
	if (100 * sampling->skipped_bytes > used)
		census_note(
			census,
			"The shapes leave out %s, which is in per-CPU slabs and cannot be sampled.",
			units_size(sampling->skipped_bytes).text);
	if (sampling->hole_bytes > used)
		census_note(
			census,
			"It is mostly holes: another %s is in free slots, which stay allocated while any object of their slab is in use.",
			units_size(sampling->hole_bytes).text);
}

static void find_shapes(struct census_command *cmd)
{
	struct census *census = &cmd->census;
	struct address_map *map = &cmd->machine.map;
	struct sampling sampling = {};
	bool has_stack = false;

	if (cmd->cache) {
		sampling_of_cache(&sampling, map, cmd->cache);
		note_cache(cmd, &sampling);
	} else {
		page_pools_count(census, map);
		sampling_of_pages(&sampling, map);
		census_note(
			census,
			"%s is in pages of no known kind, which include large kmalloc blocks. %zu were sampled.",
			units_size(sampling.bytes).text, sampling.count);
	}
	new_objects_join(&cmd->new_objects, &sampling, map);
	shapes_find(census, map, &sampling);
	free(sampling.items);

	for (size_t i = 0; i < census->shape_count; i++)
		has_stack |= !!census->shapes[i].likely_stack;
	if (cmd->run.options.duration_ms && !has_stack)
		census_note(
			census,
			"No new allocation looked like these. The leak may have stopped, or be slower than the watch.");
	if (census->shape_count && !census->shapes->likely_stack &&
	    !cmd->run.options.duration_ms)
		census->next = cmd->pages ?
				       "census --pages -d 60" :
				       totals_command(census,
						      "census -d 60 --cache",
						      cmd->cache, NULL);
}

/*
 * Keep the module loaded past its tracking: under kptr_restrict=2, only it can give the
 * names of addresses.
 */
static int track_and_find_names(struct census_command *cmd)
{
	struct tracking *tracking = &cmd->run.options.tracking;
	bool tracks = cmd->run.options.duration_ms;
	int err = 0;

	if (tracks && loader_acquire())
		return -1;
	machine_find_names(&cmd->machine);
	if (!tracks)
		return 0;
	*tracking =
		(struct tracking){ .cache = cmd->cache,
				   .allocators = cmd->pages ? "page" : "slab",
				   .no_user_pages = true,
				   .owners = "none",
				   .strict = true };
	err = new_objects_gather(&cmd->new_objects, &cmd->run);
	loader_release();
	return err;
}

static int explain(struct census_command *cmd)
{
	if (cmd->cgroups)
		return cgroups_explain(&cmd->census, &cmd->machine.map);
	find_shapes(cmd);
	return 0;
}

static int look_into_memory(struct census_command *cmd)
{
	struct memory *memory = &cmd->machine.memory;
	struct census *census = &cmd->census;
	int err;

	if (machine_open(&cmd->machine) ||
	    (!cmd->cgroups && track_and_find_names(cmd)))
		return -1;
	if (!cmd->cgroups && !cmd->machine.symbolizer)
		census_note(
			census,
			"Symbols are missing: kernel.kptr_restrict hides their addresses. To get them from the module, run: modprobe memalloc start=0");
	err = machine_map_memory(&cmd->machine, census->profile) ?:
								   explain(cmd);
	census->was_interrupted = memory->was_interrupted;
	return err;
}

static int check_cache(const struct census_command *cmd)
{
	const struct usage *now = &cmd->usage;

	for (size_t i = 0; i < now->count; i++) {
		if (now->gauges[i].kind == GAUGE_CACHE &&
		    profile_cache_goes_by(cmd->census.profile,
					  now->gauges[i].name, cmd->cache))
			return 0;
	}
	/* Only root can list the caches. A later step will say that root is needed. */
	if (!usage_find(now, GAUGE_DERIVED, USAGE_SLAB_OBJECTS))
		return 0;
	return log_error(
		"there is no slab cache named '%s'; /proc/slabinfo lists them",
		cmd->cache);
}

static int look_at_host(struct census_command *cmd)
{
	struct profile *profile = cmd->census.profile;

	context_name_host(profile);
	profile->time_ms = units_wall_clock_ms();
	caches_find_aliases(profile, CACHES_FOLDER);
	if (usage_read_kernel(&cmd->usage, "") ||
	    (cmd->cache && check_cache(cmd)))
		return -1;
	if (cmd->cache || cmd->pages || cmd->cgroups ? look_into_memory(cmd) :
						       count_all(cmd))
		return -1;
	shortage_note(&cmd->run.shortage, profile);
	for (size_t i = 0; i < profile->blind_spots.count; i++)
		census_note(&cmd->census, "Blind spot: %s: %s",
			    profile->blind_spots.items[i].name,
			    profile->blind_spots.items[i].text);
	return 0;
}

static void note_slab(void *context, const struct slab *slab)
{
	*(bool *)context = true;
}

static int check_dumped_cache(struct census_command *cmd)
{
	struct address_map *map = &cmd->machine.map;
	bool has_slab = false;

	slabs_visit(&map->slabs, cmd->cache, note_slab, &has_slab);
	if (has_slab || map->memory->was_interrupted)
		return 0;
	return log_error(
		"%s has no objects of a slab cache named '%s'; the census without --cache lists its caches",
		cmd->paths.dump, cmd->cache);
}

/* A suggested census should read the same dump. A command that tracks is left as it is. */
static const char *add_dump_options(struct census_command *cmd,
				    const char *command)
{
	const char *const words[][2] = { { "--dump", cmd->paths.dump },
					 { "--kallsyms", cmd->paths.kallsyms },
					 { "--btf", cmd->paths.btf } };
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
	return profile_adopt(cmd->census.profile, line);
}

static void sum_up_dump(struct census_command *cmd)
{
	struct census *census = &cmd->census;

	dump_sum_up(&cmd->machine.dump, census, &cmd->machine.map);
	census->next = add_dump_options(cmd, census->next);
	for (size_t i = 0; i < census->abnormal_count; i++)
		census->abnormal[i].next =
			add_dump_options(cmd, census->abnormal[i].next);
}

static int look_at_dump(struct census_command *cmd)
{
	struct census *census = &cmd->census;
	struct sink *sink = &cmd->run.sink;
	int err;

	/* This host's shortages and description do not belong in a report on a dump. */
	shortage_close(&cmd->run.shortage);
	recorder_omit_host(sink->recorder);
	err = outfile_protect(&sink->file, cmd->paths.dump) ||
	      outfile_protect(&sink->file, cmd->paths.kallsyms) ||
	      outfile_protect(&sink->file, cmd->paths.btf) ||
	      machine_open_dump(&cmd->machine, &cmd->paths, census->profile) ||
	      (cmd->cache && check_dumped_cache(cmd));
	if (!err)
		dump_note(&cmd->machine.dump, census);
	if (!err && (cmd->cache || cmd->pages || cmd->cgroups))
		err = explain(cmd);
	else if (!err)
		sum_up_dump(cmd);
	census->was_interrupted = cmd->machine.memory.was_interrupted;
	return err ? -1 : dump_file_check(&cmd->machine.dump.file);
}

static int take_census(struct census_command *cmd)
{
	if (cmd->paths.dump ? look_at_dump(cmd) : look_at_host(cmd))
		return -1;
	if (cmd->census.was_interrupted)
		census_note(&cmd->census,
			    "Interrupted: these results are incomplete.");
	return 0;
}

static int attach(struct census_command *cmd, const char *name, bool is_json)
{
	size_t length;
	char *text;
	FILE *out = alloc_check(open_memstream(&text, &length));
	int err = 0;

	if (is_json)
		err = census_print_json(out, &cmd->census);
	else
		census_print_text(out, &cmd->census, cmd->run.options.top);
	fclose(out);
	err = err ?: recorder_attach(cmd->run.sink.recorder, name, text);
	free(text);
	return err;
}

static int report(struct census_command *cmd)
{
	struct sink *sink = &cmd->run.sink;
	struct profile *profile = cmd->census.profile;

	progress_clear();
	/* A census shows no kernel addresses, so clear those of the frames. */
	for (size_t i = 0; i < profile->frame_count; i++)
		profile->frames[i]->address = 0;
	if (sink->recorder &&
	    (attach(cmd, MEMBER_PAGE, true) || attach(cmd, MEMBER_TEXT, false)))
		return -1;
	if (sink->options.format == FORMAT_JSON)
		return census_print_json(sink->out, &cmd->census);
	census_print_text(sink->out, &cmd->census, cmd->run.options.top);
	return 0;
}

static int check_arguments(const struct census_command *cmd)
{
	if (!!cmd->cache + cmd->pages + cmd->cgroups > 1)
		return log_error(
			"give only one of --cache, --pages and --cgroups");
	if (cmd->by && strcmp(cmd->by, "holder") != 0)
		return log_error("a census takes only --by holder, not '%s'",
				 cmd->by);
	if (cmd->by && !cmd->cache && !cmd->pages)
		return log_error(
			"--by holder needs --cache or --pages; for all memory by holder, run memalloc doctor");
	if (cmd->run.options.duration_ms && cmd->paths.dump)
		return log_error(
			"--duration tracks the running kernel, so it does not go with --dump");
	if ((cmd->paths.kallsyms || cmd->paths.btf) && !cmd->paths.dump)
		return log_error("--kallsyms and --btf need --dump");
	if (cmd->run.options.duration_ms && !cmd->cache && !cmd->pages)
		return log_error("--duration needs --cache or --pages");
	return 0;
}

int cmd_census(int argc, char **argv)
{
	struct census_command cmd = { .run.options = {
					      .sink.echoes = true,
					      .ignores_closed_stdout = true,
					      .top = RUN_DEFAULT_TOP } };
	const struct option_group groups[] = {
		{ specs, &cmd },
		{ run_format_options, &cmd.run.options },
		{ machine_options, &cmd.threads },
		{}
	};
	const struct command_line line = { "census", usage, groups,
					   .no_operands = true };
	int status = STATUS_ERROR;

	if (!options_parse(&line, argc, argv) || check_arguments(&cmd))
		return STATUS_ERROR;
	cmd.run.profile = profile_new();
	cmd.census.profile = cmd.run.profile;
	cmd.census.is_by_holder = cmd.by;
	machine_init(&cmd.machine, &cmd.run.waiter, cmd.threads);
	if (!run_open(&cmd.run, "census", NULL) && !take_census(&cmd) &&
	    !report(&cmd))
		status = cmd.census.was_interrupted ? STATUS_INCONCLUSIVE :
						      STATUS_OK;
	machine_close(&cmd.machine);
	free(cmd.new_objects.items);
	census_free(&cmd.census);
	usage_free(&cmd.usage);
	return run_close(&cmd.run, status);
}
