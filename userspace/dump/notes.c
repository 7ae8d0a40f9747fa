// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says which dump a census is of, and what that dump lacks.
 */
#include "base/units.h"
#include "dump/dump.h"
#include "host/totals.h"
#include "model/origin.h"

static void note_unread(const struct dump *dump, struct census *census)
{
	uint64_t page_size = dump->memory->page_size, own = 0;
	char *list = NULL;

	for (int kind = 0; kind < PAGE_KINDS; kind++) {
		uint64_t bytes = dump->unread[kind] * page_size;

		if (kind == PAGE_ABSENT || kind >= PAGE_TABLE)
			own += bytes;
		else if (bytes)
			alloc_append(&list, "%s%s %s", list ? ", " : "",
				     totals_kind_name(kind),
				     units_size(bytes).text);
	}
	if (list)
		census_note(census,
			    "Not read, since the dump leaves them out: %s.",
			    list);
	if (dump->memory->lacks_slabs)
		census_note(
			census,
			"Not read: %s of the kernel's own pages, which a makedumpfile that is older than the kernel may have dropped. So lost objects cannot be told from held ones, and vmalloc may be undercounted.",
			units_size(own).text);
	else if (own)
		census_note(
			census,
			"Not read: %s of the kernel's own pages, which the dump lacks. Unless they were all zeroes, they may point to objects that are shown as held by nothing.",
			units_size(own).text);
	free(list);
}

void dump_note(const struct dump *dump, struct census *census)
{
	const struct profile *profile = census->profile;

	census_note(census, "A dump of %s, with Linux %s%s%s.",
		    profile->hostname, profile->kernel_release,
		    profile->time_ms ? ", taken at " : "",
		    profile->time_ms ? origin_date(profile->time_ms).text : "");
	if (!kallsyms_address(dump->symbols, "_stext"))
		census_note(
			census,
			"The kernel's own symbols are missing: a dump locates them only from Linux 6.0 on. Name a copy of /proc/kallsyms, or System.map, with --kallsyms.");
	note_unread(dump, census);
}
