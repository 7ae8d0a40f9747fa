// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns the text of the module's snapshot file into a profile.
 */
#include "kernel/snapshot.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

struct parser {
	struct tagged text;
	struct profile *profile;
	struct snapshot_state *state;
	/* The stack whose frames are being read, and how many have come. */
	struct stack stack;
	struct frame frames[MEMALLOC_DEPTH_MAX];
	uint32_t frame_count;
};

/* The profile's copy of a field, which outlasts the record. */
static const char *keep_text(struct parser *parser, const char *key)
{
	return profile_intern(parser->profile,
			      tagged_text(&parser->text, key) ?: "");
}

static void parse_header(struct parser *parser)
{
	struct snapshot_state *state = parser->state;
	struct profile *profile = parser->profile;
	struct tagged *text = &parser->text;
	uint64_t generation = tagged_u64(text, "generation");
	const char *now = keep_text(parser, "state");

	if (generation != state->generation && profile->stack_count)
		profile_forget(profile);
	profile_begin_reading(profile);
	*state = (struct snapshot_state){
		.generation = generation,
		.sites = tagged_u64(text, "sites"),
		.live_sites = tagged_u64(text, "live_sites"),
		.unloads = tagged_u64(text, "unloads"),
		.idle = !strcmp(now, "idle"),
		.stopped = !strcmp(now, "stopped"),
		.holder_kind = "none",
		.holder_comm = "",
	};
	profile->elapsed_ms = tagged_u64(text, "elapsed_ms");
	profile->page_size = tagged_u32(text, "page_size");
	profile->cpus = tagged_u32(text, "cpus");
	profile->memory_bytes = tagged_u64(text, "memory_bytes");
	profile->sampled = tagged_u64(text, "sampled");
}

static void parse_holder(struct parser *parser)
{
	parser->state->holder_kind = keep_text(parser, "kind");
	parser->state->holder_comm = keep_text(parser, "comm");
	parser->state->holder_pid = (pid_t)tagged_s64(&parser->text, "pid");
}

static void parse_setting(struct parser *parser)
{
	profile_add_note(parser->profile, &parser->profile->settings,
			 keep_text(parser, "name"), keep_text(parser, "value"));
}

static void parse_allocator(struct parser *parser)
{
	const char *name = tagged_text(&parser->text, "name");

	if (tagged_u64(&parser->text, "unseen_frees"))
		parser->state->unseen_frees |= 1U << allocator_from_name(name);
}

static void parse_untracked(struct parser *parser)
{
	parser->profile->untracked_free_bytes =
		tagged_u64(&parser->text, "page_free_bytes");
}

static bool stack_is_whole(const struct parser *parser)
{
	return parser->frame_count == parser->stack.depth;
}

static void parse_stack(struct parser *parser)
{
	struct tagged *text = &parser->text;

	parser->frame_count = 0;
	parser->stack = (struct stack){
		.id = tagged_u32(text, "id"),
		.depth = tagged_u32(text, "depth"),
		.owner = tagged_u32(text, "owner"),
		.module = keep_text(parser, "module"),
		.interrupt = tagged_u64(text, "interrupt"),
		.truncated = tagged_u64(text, "truncated"),
	};
	if (parser->stack.depth > MEMALLOC_DEPTH_MAX)
		tagged_fail(text, "the stack is too deep");
	else if (stack_is_whole(parser))
		profile_add_stack(parser->profile, &parser->stack, NULL);
}

static void parse_frame(struct parser *parser)
{
	struct tagged *text = &parser->text;

	if (stack_is_whole(parser)) {
		tagged_fail(text, "the frame belongs to no stack");
		return;
	}
	parser->frames[parser->frame_count++] = (struct frame){
		.address = tagged_u64(text, "address"),
		.offset = tagged_u64(text, "offset"),
		.symbol = keep_text(parser, "symbol"),
		.module = keep_text(parser, "module"),
		.unloaded = tagged_u64(text, "unloaded"),
	};
	if (stack_is_whole(parser))
		profile_add_stack(parser->profile, &parser->stack,
				  parser->frames);
}

static struct stack *find_stack(struct parser *parser, const char *key)
{
	uint32_t id = tagged_u32(&parser->text, key);
	struct stack *stack = profile_find_stack(parser->profile, id);

	if (!stack)
		tagged_fail(&parser->text, "stack %u was never described", id);
	return stack;
}

static void parse_site(struct parser *parser)
{
	struct tagged *text = &parser->text;
	struct site site = {
		.id = tagged_u64(text, "id"),
		.stack = find_stack(parser, "stack"),
		.allocator =
			allocator_from_name(tagged_text(text, "allocator")),
		.class = class_from_name(tagged_text(text, "class")),
		.size_class = tagged_u32(text, "size_class"),
		.cache = tagged_text(text, "cache"),
		.cgroup = tagged_text(text, "cgroup"),
		.comm = tagged_text(text, "comm"),
	};

	if (site.stack)
		profile_add_site(parser->profile, &site);
}

static struct site *find_site(struct parser *parser)
{
	uint64_t id = tagged_u64(&parser->text, "site");
	struct site *site = profile_find_site(parser->profile, id);

	if (!site)
		tagged_fail(&parser->text,
			    "site %" PRIu64 " was never described", id);
	return site;
}

static void parse_count(struct parser *parser)
{
	struct tagged *text = &parser->text;
	struct site *site = find_site(parser);
	double error = (double)tagged_u64(text, "error_bytes");

	if (!site)
		return;
	site->counts = (struct counts){
		.bytes = tagged_u64(text, "bytes"),
		.objects = tagged_u64(text, "objects"),
		.allocs = tagged_u64(text, "allocs"),
		.alloc_bytes = tagged_u64(text, "alloc_bytes"),
		.variance = error * error,
		.oldest_ms = tagged_u64(text, "oldest_ms"),
		.newest_ms = tagged_u64(text, "newest_ms"),
	};
	if (tagged_text(text, "oldest_ms"))
		parser->profile->has_ages = true;
}

static void parse_cohorts(struct parser *parser)
{
	struct tagged *text = &parser->text;
	struct site *site = find_site(parser);
	struct cohorts *cohorts;

	if (!site)
		return;
	cohorts = site_cohorts(site);
	cohorts->weight = tagged_u64(text, "weight");
	cohorts->checked = tagged_text(text, "pinned_bytes");
	cohorts->pinned_bytes = tagged_u64(text, "pinned_bytes");
	cohorts->dirty_bytes = tagged_u64(text, "dirty_bytes");
	if (cohorts->checked && site->class != CLASS_USER &&
	    site->counts.bytes > cohorts->pinned_bytes)
		cohorts->cached_bytes =
			site->counts.bytes - cohorts->pinned_bytes;
	for (size_t i = 0; i < text->field_count; i++) {
		const char *key = text->fields[i].key;
		uint64_t cohort;

		if (units_parse_number(key, &cohort) &&
		    cohort < MEMALLOC_COHORTS)
			cohorts->objects[cohort] = tagged_u32(text, key);
	}
}

static void parse_old_freed(struct parser *parser)
{
	struct profile *profile = parser->profile;
	struct tagged *text = &parser->text;
	struct old_freed freed = {
		.allocator =
			allocator_from_name(tagged_text(text, "allocator")),
		.cache = profile_intern(profile, tagged_text(text, "cache")),
		.by = find_stack(parser, "by"),
		.objects = tagged_u64(text, "objects"),
		.bytes = tagged_u64(text, "bytes"),
	};

	*ARRAY_APPEND(profile->old_freed, profile->old_freed_count) = freed;
}

static void parse_freed(struct parser *parser)
{
	struct freed freed = {
		.stack = find_stack(parser, "stack"),
		.by = find_stack(parser, "by"),
		.objects = tagged_u64(&parser->text, "objects"),
		.bytes = tagged_u64(&parser->text, "bytes"),
	};

	if (freed.stack && freed.by)
		profile_add_freed(parser->profile, &freed);
}

/* The most frequent come first. */
static const struct {
	const char *tag;
	void (*parse)(struct parser *parser);
} records[] = {
	{ "frame", parse_frame },	  { "count", parse_count },
	{ "cohorts", parse_cohorts },	  { "old_freed", parse_old_freed },
	{ "site", parse_site },		  { "stack", parse_stack },
	{ "freed", parse_freed },	  { "setting", parse_setting },
	{ "untracked", parse_untracked }, { "holder", parse_holder },
	{ "allocator", parse_allocator },
};

void snapshot_parse_loss(struct tagged *text, struct profile *profile)
{
	const char *name = tagged_text(text, "name") ?: "";

	if (tagged_is(text, "loss"))
		profile_add_loss(profile, name, tagged_u64(text, "count"),
				 tagged_u64(text, "bytes"));
	else if (tagged_is(text, "blind"))
		profile_add_note(profile, &profile->blind_spots, name,
				 tagged_text(text, "reason"));
}

static void parse_record(struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		if (!tagged_is(&parser->text, records[i].tag))
			continue;
		if (records[i].parse != parse_frame && !stack_is_whole(parser))
			tagged_fail(&parser->text, "frames are missing");
		else
			records[i].parse(parser);
		return;
	}
	snapshot_parse_loss(&parser->text, parser->profile);
}

int snapshot_parse(FILE *stream, const char *name, enum snapshot_part part,
		   struct profile *profile, struct snapshot_state *state)
{
	struct parser parser = { .profile = profile, .state = state };

	tagged_init(&parser.text, stream, name, true);
	if (tagged_next(&parser.text) && tagged_is(&parser.text, "memalloc"))
		parse_header(&parser);
	else
		tagged_fail(&parser.text, "this is not a snapshot");

	while (tagged_next(&parser.text) &&
	       (part == SNAPSHOT_WHOLE || !tagged_is(&parser.text, "stack")))
		parse_record(&parser);
	if (!stack_is_whole(&parser))
		tagged_fail(&parser.text, "frames are missing");
	return tagged_finish(&parser.text);
}
