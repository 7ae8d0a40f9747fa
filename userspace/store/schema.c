// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tables of a recording. Earlier releases read columns by their positions, so
 * new ones go last.
 */
#include "store/schema.h"

#include "model/fields.h"

/* Large enough for any real rate, and small enough to print as an integer. */
#define MAX_RATE 0x1p62
#define MAX_VARIANCE 0x1p126

/* clang-format off */
#define IS(unit, wanted) (UNIT_##unit == UNIT_##wanted)
#define STORED(record, member, type, column, merge, unit, ...)			\
	[column] = COLUMN(record, member, IS(unit, VERDICT) ? verdict_names : NULL, \
			  IS(unit, VARIANCE) ? 0 : -MAX_RATE,			\
			  IS(unit, VARIANCE) ? MAX_VARIANCE :			\
			  IS(unit, CONFIDENCE) ? CONFIDENCE_HIGH :		\
			  _Generic((type)0, double : MAX_RATE, default : 0)),

static const struct column counts[SCHEMA_COLUMNS_MAX] = {
#define COUNT(...) STORED(counts, __VA_ARGS__)
#include "model/fields.def"
}, trends[SCHEMA_COLUMNS_MAX] = {
#define TREND(...) STORED(trend, __VA_ARGS__)
#include "model/fields.def"
};

#define COLUMNS(...) ((const struct column[]){ __VA_ARGS__, {} })

const struct table tables[TABLES] = {
	[OF_INTERVALS] = { "intervals", "id", "epoch", COLUMNS(
		COLUMN(profile, time_ms, .max = SCHEMA_MAX_TIME_MS),
		COLUMN(profile, elapsed_ms, .max = SCHEMA_MAX_TIME_MS),
		COLUMN(profile, memory_bytes), COLUMN(profile, untracked_free_bytes),
		COLUMN(profile, sampled), COLUMN(profile, has_ages)),
		"gap TEXT, new_notes INT, new_losses INT,\n"
		"new_trends INT, new_freed INT, new_held INT,\n"
		"new_host INT, new_holders INT, " },
	[OF_FRAMES] = { "frames", "epoch", "id", COLUMNS(
		COLUMN(frame, symbol), COLUMN(frame, offset), COLUMN(frame, module),
		COLUMN(frame, file), COLUMN(frame, line), COLUMN(frame, inlined),
		COLUMN(frame, unloaded), COLUMN(frame, address)) },
	[OF_STACKS] = { "stacks", "epoch", "id", COLUMNS(
		COLUMN(stored_stack, frames),
		COLUMN_AS("owner", stored_stack, stack.owner),
		COLUMN_AS("module", stored_stack, stack.module),
		COLUMN_AS("interrupt", stored_stack, stack.interrupt),
		COLUMN_AS("truncated", stored_stack, stack.truncated),
		COLUMN(stored_stack, identity)) },
	[OF_SITES] = { "sites", "epoch", "id", COLUMNS(
		COLUMN(stored_site, stack),
		COLUMN_AS("allocator", stored_site, site.allocator, allocator_names),
		COLUMN_AS("class", stored_site, site.class, class_names),
		COLUMN_AS("size_class", stored_site, site.size_class,
			  .max = MEMALLOC_SIZE_CLASSES - 1),
		COLUMN_AS("cache", stored_site, site.cache),
		COLUMN_AS("cgroup", stored_site, site.cgroup),
		COLUMN_AS("comm", stored_site, site.comm)) },
	[OF_COUNTS] = { "counts", "interval", "site", counts },
	[OF_INCIDENTS] = { "incidents", "interval", "position", COLUMNS(
		COLUMN(incident, kind, incident_names),
		COLUMN(incident, time_ms, .max = SCHEMA_MAX_TIME_MS),
		COLUMN(incident, victims), COLUMN(incident, pid), COLUMN(incident, command),
		COLUMN(incident, cgroup), COLUMN(incident, anonymous_bytes),
		COLUMN(incident, shared_bytes), COLUMN(incident, limit_cgroup),
		COLUMN(incident, limit_bytes), COLUMN(incident, charged_anonymous_bytes),
		COLUMN(incident, charged_shared_bytes), COLUMN(incident, charged_kernel_bytes)) },
	[OF_NOTES] = { "notes", "interval", "position", COLUMNS(
		COLUMN(stored_note, kind), COLUMN(stored_note, name), COLUMN(stored_note, text)) },
	[OF_LOSSES] = { "losses", "interval", "position", COLUMNS(
		COLUMN(loss, name), COLUMN(loss, count), COLUMN(loss, bytes)) },
	[OF_TRENDS] = { "trends", "interval", "stack", trends },
	[OF_FREED] = { "freed", "interval", "position", COLUMNS(
		COLUMN(stored_freed, stack), COLUMN(stored_freed, by_stack),
		COLUMN(stored_freed, objects), COLUMN(stored_freed, bytes)) },
	[OF_HELD] = { "held", "interval", "position", COLUMNS(
		COLUMN(stored_held, stack), COLUMN(stored_held, holder),
		COLUMN(stored_held, share, .max = 1)) },
	[OF_HOST] = { "host", "interval", "position", COLUMNS(
		COLUMN(host_memory, time_ms, .max = SCHEMA_MAX_TIME_MS),
		COLUMN(host_memory, total_bytes), COLUMN(host_memory, available_bytes)) },
	[OF_HOLDERS] = { "holders", "interval", "position", COLUMNS(
		COLUMN(holder_row, holder), COLUMN(holder_row, cgroup), COLUMN(holder_row, kind),
		COLUMN(holder_row, what), COLUMN(holder_row, bytes),
		COLUMN(holder_row, growth_bytes, .max = MAX_RATE),
		COLUMN(holder_row, growth_ms, .max = SCHEMA_MAX_TIME_MS)) },
};

const struct column *const about_machine = COLUMNS(
	COLUMN(profile, hostname), COLUMN(profile, kernel_release), COLUMN(profile, machine),
	COLUMN(profile, page_size), COLUMN(profile, cpus));

const struct column *const about_run = COLUMNS(
	COLUMN(origin, command), COLUMN(origin, version),
	COLUMN(origin, start_ms, .max = SCHEMA_MAX_TIME_MS), COLUMN(origin, complete));
/* clang-format on */

const struct note_kind note_kinds[] = {
	{ "setting", offsetof(struct profile, settings) },
	{ "blind_spot", offsetof(struct profile, blind_spots) },
	{ "cache_aliases", offsetof(struct profile, cache_aliases) },
	{ "removed_cgroup", offsetof(struct profile, removed_cgroups) },
	{ "scan", offsetof(struct profile, scan) },
	{ "heap", offsetof(struct profile, heap) },
	{ "build_id", offsetof(struct profile, build_ids) },
	{},
};
