// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reports OOM kills and records lost to low memory as blind spots, so that every format
 * shows them and no verdict ignores them.
 */
#include "run/shortage.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/context.h"
#include "host/ram.h"

#define OOM_KILL "oom_kill"
#define DENSEST_SAMPLE_BYTES (4 * KIB)
#define SPARSEST_SAMPLE_BYTES (64 * MIB)
/* The module's memory for one sample, with a margin for error. */
#define BYTES_PER_SAMPLE 256

void shortage_open(struct shortage *shortage)
{
	oom_kills_open(&shortage->kills);
	shortage->noted_kills = 0;
	shortage->has_lost_records = false;
}

static uint64_t choose_sample_bytes(const struct profile *profile,
				    uint64_t records)
{
	uint64_t present = strtoull(
		notes_find(&profile->settings, "sample_bytes") ?: "", NULL, 10);
	uint64_t sample_bytes = DENSEST_SAMPLE_BYTES, bytes = 0;

	for (size_t i = 0; i < profile->site_count; i++)
		bytes += profile->sites[i]->counts.bytes;
	for (size_t i = 0; i < profile->loss_count; i++)
		bytes += profile->losses[i].bytes;
	/* The lost bytes include memory that was freed again, so they can exceed RAM. */
	bytes = MIN(bytes, ram_bytes());
	while (sample_bytes < SPARSEST_SAMPLE_BYTES &&
	       (sample_bytes <= present || bytes / sample_bytes > records))
		sample_bytes *= 2;
	return sample_bytes;
}

char *shortage_command(const struct shortage *shortage,
		       const struct profile *profile, uint64_t records)
{
	char *option =
		alloc_printf("--sample-bytes %lluK",
			     choose_sample_bytes(profile, records) / KIB);
	char *command;

	if (shortage->can_sample)
		command = context_command_with(option, shortage->operands);
	else
		command =
			alloc_printf("memalloc leaks %s%s", option,
				     profile->heap.count ? " -- COMMAND" : "");
	free(option);
	return command;
}

static void add_blind_spot(struct profile *profile, const char *name,
			   char *text)
{
	profile_add_note(profile, &profile->blind_spots, name,
			 profile_adopt(profile, text));
}

void shortage_note(struct shortage *shortage, struct profile *profile)
{
	char *command;

	oom_kills_update(&shortage->kills);
	shortage->noted_kills = shortage->kills.count;
	if (shortage->kills.count)
		add_blind_spot(profile, OOM_KILL,
			       oom_kills_describe(&shortage->kills));
	if (!notes_find(&profile->blind_spots, MEMALLOC_LOW_MEMORY))
		return;
	shortage->has_lost_records = true;
	command = shortage_command(shortage, profile,
				   profile->memory_bytes / BYTES_PER_SAMPLE);
	add_blind_spot(
		profile, MEMALLOC_LOW_MEMORY,
		alloc_printf(
			"the host could not spare enough memory, so memalloc left out or evicted records. Samples would fit: %s",
			command));
	free(command);
}

bool shortage_close(struct shortage *shortage)
{
	struct oom_kills *kills = &shortage->kills;
	bool was_short;
	char *text;

	oom_kills_update(kills);
	if (kills->count > shortage->noted_kills) {
		text = oom_kills_describe(kills);
		log_warning("%s", text);
		free(text);
	}
	was_short = kills->count || shortage->has_lost_records;
	oom_kills_close(kills);
	return was_short;
}
