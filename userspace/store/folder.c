// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A crash leaves no record of itself. It shows as a recording that was never completed,
 * and after which the host has another boot id.
 */
#include "store/folder.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "host/context.h"
#include "store/recording.h"
#include "store/rotation.h"

#define SEARCHED_MS (7 * 86400 * MS_PER_SECOND)

/* A recording's description, without its readings. If @entry is NULL, it is the running host. */
struct outline {
	const struct rotation_entry *entry;
	struct profile *profile;
	struct origin origin;
};

/* Returns false for an unreadable or empty recording, which the search then skips. */
static bool read_outline(struct outline *outline,
			 const struct rotation_entry *entry)
{
	struct recording *recording = recording_open(entry->path);
	bool is_read;

	*outline = (struct outline){ entry, profile_new() };
	is_read = recording && !recording_outline(recording, outline->profile,
						  &outline->origin);
	recording_close(recording);
	if (!is_read)
		profile_free(outline->profile);
	return is_read;
}

static bool begins_with_write_failure(const struct profile *profile)
{
	return profile->incident_count &&
	       profile->incidents[0].kind == INCIDENT_WRITE_FAILURE;
}

static enum incident_kind why_cut_short(const struct outline *cut,
					const struct outline *next)
{
	const char *boot_id = cut->origin.boot_id;

	/* A folder may have been copied to another host. */
	if (!boot_id || !next->origin.boot_id || cut->entry->is_set_aside ||
	    (!next->entry && strcmp(cut->profile->hostname ?: "",
				    next->profile->hostname ?: "") != 0))
		return INCIDENT_CUT_SHORT;
	return strcmp(boot_id, next->origin.boot_id) ? INCIDENT_CRASH :
						       INCIDENT_SERVICE_DIED;
}

static void add_ending(struct outline *outline, const struct outline *next)
{
	struct incident ending = { why_cut_short(outline, next),
				   outline->profile->time_ms,
				   outline->origin.interval };

	for (size_t i = 0; i < outline->profile->incident_count; i++)
		ending.time_ms = MAX(ending.time_ms,
				     outline->profile->incidents[i].time_ms);
	if (!outline->origin.complete &&
	    !begins_with_write_failure(next->profile))
		profile_add_incident(outline->profile, &ending);
}

static void choose_recording(struct folder *folder,
			     const struct outline *outline,
			     struct moment moment)
{
	free(folder->path);
	folder->path = alloc_string(outline->entry->path);
	folder->moment = moment;
}

/*
 * The report shows the latest of the most severe incidents. A recording that was cut
 * short ranks below an OOM kill, since copying a folder in use cuts one short too.
 */
static int severity(enum incident_kind kind)
{
	if (kind == INCIDENT_WRITE_FAILURE)
		return 0;
	return kind == INCIDENT_SERVICE_DIED || kind == INCIDENT_CUT_SHORT ? 1 :
									     2;
}

static void collect_incidents(struct folder *folder,
			      const struct outline *outline)
{
	const struct profile *profile = outline->profile;

	if (!folder->searched++)
		folder->since_ms = outline->origin.start_ms;
	if (!folder->incident_ms)
		choose_recording(folder, outline, folder->moment);
	for (size_t i = 0; i < profile->incident_count; i++) {
		const struct incident *incident = &profile->incidents[i];

		profile_add_incident(folder->found, incident);
		if (severity(incident->kind) < folder->severity)
			continue;
		folder->severity = severity(incident->kind);
		if (!folder->severity)
			continue;
		folder->incident_ms = incident->time_ms;
		choose_recording(folder, outline,
				 (struct moment){ MOMENT_INTERVAL,
						  .interval =
							  incident->interval });
	}
}

static void search(struct folder *folder, const struct rotation_entry *entries,
		   size_t count)
{
	uint64_t newest_ms = entries[count - 1].start_ms;
	struct outline last = {}, next;

	for (size_t i = 0; i < count; i++) {
		if ((i + 1 < count &&
		     entries[i + 1].start_ms + SEARCHED_MS < newest_ms) ||
		    !read_outline(&next, &entries[i]))
			continue;
		if (last.entry) {
			add_ending(&last, &next);
			collect_incidents(folder, &last);
		}
		profile_free(last.profile);
		last = next;
	}
	if (!last.entry)
		return;
	next = (struct outline){ .profile = profile_new() };
	context_name_host(next.profile);
	next.origin.boot_id = profile_adopt(next.profile, context_boot_id());
	if (!last.entry->is_open)
		add_ending(&last, &next);
	collect_incidents(folder, &last);
	profile_free(next.profile);
	profile_free(last.profile);
}

int folder_open(struct folder *folder, const char *name, struct moment moment)
{
	struct rotation_entry *entries;
	size_t count, at = 0;

	*folder = (struct folder){ .moment = moment, .found = profile_new() };
	if (moment.kind == MOMENT_SINCE_START)
		return log_error(
			"a folder has many recordings, so --at needs a date, such as '2026-01-31 15:40'");
	if (rotation_list(name, &entries, &count))
		return -1;
	while (at + 1 < count && entries[at + 1].start_ms <= moment.ms)
		at++;
	if (count && moment.kind == MOMENT_LAST)
		search(folder, entries, count);
	else if (count)
		folder->path = alloc_string(entries[at].path);
	for (size_t i = 0; i < count; i++)
		free(entries[i].path);
	free(entries);
	if (!folder->path)
		return log_error(
			"%s holds no reading of memalloc service; name a recording, or the service's --folder",
			name);
	return 0;
}

void folder_close(struct folder *folder)
{
	profile_free(folder->found);
	free(folder->path);
	*folder = (struct folder){};
}
