// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memalloc diff: what grew between two recordings, or two times of one.
 */
#include <string.h>

#include "base/alloc.h"
#include "cmd/commands.h"
#include "model/tracking.h"
#include "options/moment.h"
#include "output/comparison.h"
#include "run/stacks.h"
#include "store/recording.h"

#define DEFAULT_TOP 5
#define FIELD(name) offsetof(struct request, name)

struct side {
	struct moment moment;
	struct profile *profile;
	struct origin origin;
};

struct request {
	struct side old, new;
	enum grouping grouping;
	uint64_t top;
	struct sink_options sink;
};

static const struct option_spec specs[] = {
	{ 0, "by", "WHAT", "stack, module, cache, cgroup, command or allocator",
	  option_grouping, FIELD(grouping) },
	{ 't', "top", "N", "rows of text to show (5); 0 is all", option_number,
	  FIELD(top) },
	{ 0, "from", "TIME", "the time in OLD: 90s, 2h, '2026-01-31 15:40'",
	  option_moment, FIELD(old.moment) },
	{ 0, "to", "TIME", "the time in NEW", option_moment,
	  FIELD(new.moment) },
	{ 0, "format", "FORMAT", "text or json", option_format,
	  FIELD(sink.format), 0, FORMAT_JSON },
	{ 'o', "output", "FILE", "write to this file", option_text,
	  FIELD(sink.output) },
	{},
};

static const char usage[] =
	"Usage: memalloc diff [OPTION...] OLD NEW\n"
	"       memalloc diff [OPTION...] PACKAGE\n"
	"Rank what grew between the ends of two recordings, or from the first\n"
	"interval of one to its last.\n";

static const char *filter_value(const struct profile *profile, const char *name)
{
	struct note note = { name, notes_find(&profile->settings, name) };

	return note.text && tracking_is_filter(&note) ? note.text : NULL;
}

/* A pid is expected to differ from run to run. */
static const char *find_lone_filter(const struct profile *a,
				    const struct profile *b)
{
	for (size_t i = 0; i < a->settings.count; i++) {
		const struct note *setting = &a->settings.items[i];
		const char *other = filter_value(b, setting->name);

		if (tracking_is_filter(setting) &&
		    (!other || (strcmp(setting->name, "pid") != 0 &&
				strcmp(setting->text, other) != 0)))
			return setting->name;
	}
	return NULL;
}

static void warn_if_unlike(const struct profile *old, const struct profile *new)
{
	const char *filter = find_lone_filter(old, new) ?:
				     find_lone_filter(new, old);

	if (filter)
		log_warning(
			"the recordings differ in the filter %s, so growth may only be memory that one left out",
			filter);
}

static int load_side(struct side *side, struct recording *recording)
{
	if (!recording)
		return -1;
	return recording_read(recording, (struct selection){ side->moment },
			      side->profile, &side->origin, NULL);
}

/* Unpacking is the slowest step, so open a recording only once if it is both sides. */
static int load(struct request *request, char **paths)
{
	struct recording *recording = recording_open(paths[0]);
	int err = load_side(&request->old, recording);

	if (!err && paths[1]) {
		recording_close(recording);
		recording = recording_open(paths[1]);
	}
	err = err ?: load_side(&request->new, recording);
	recording_close(recording);
	return err;
}

static int compare(struct request *request, char **paths, FILE *out)
{
	struct side *old = &request->old, *new = &request->new;
	struct diff diff;

	if (!paths[1] && old->moment.kind == MOMENT_LAST)
		old->moment.kind = MOMENT_SINCE_START;
	if (load(request, paths))
		return -1;
	warn_if_unlike(old->profile, new->profile);
	diff_build(&diff, old->profile, new->profile, request->grouping);
	if (request->sink.format == FORMAT_JSON)
		comparison_json(out, &diff, &old->origin, &new->origin);
	else
		comparison_text(out, &diff, &old->origin, &new->origin,
				request->top);
	diff_free(&diff);
	return 0;
}

int cmd_diff(int argc, char **argv)
{
	struct request request = { .top = DEFAULT_TOP };
	const struct option_group groups[] = { { specs, &request }, {} };
	const struct command_line line = { "diff", usage, groups, true };
	char **paths = options_parse(&line, argc, argv);
	struct sink sink;
	int err;

	if (!paths || run_refuse_holders(request.grouping))
		return STATUS_ERROR;
	if (!paths[0] || (paths[1] && paths[2])) {
		log_error("diff takes two recordings, OLD and NEW, or one");
		return STATUS_ERROR;
	}
	request.old.profile = profile_new();
	request.new.profile = profile_new();
	err = sink_open(&sink, &request.sink, "diff", paths) ?:
		      compare(&request, paths, sink.out);
	profile_free(request.old.profile);
	profile_free(request.new.profile);
	return sink_close(&sink, err) ? STATUS_ERROR : STATUS_OK;
}
