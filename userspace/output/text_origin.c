// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines above a report that is drawn from a recording.
 */
#include "output/text_origin.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/tracking.h"
#include "output/text.h"

static void print_filters(FILE *out, const struct profile *profile)
{
	bool any = false;

	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct note *setting = &profile->settings.items[i];

		if (!tracking_is_filter(setting))
			continue;
		fprintf(out, "%s %s=", any ? "" : "  Filters:", setting->name);
		escape_print(out, setting->text);
		any = true;
	}
	if (any)
		fputc('\n', out);
}

void text_origin(FILE *out, const char *label, const struct profile *profile,
		 const struct origin *origin)
{
	fprintf(out, "%s: ", label);
	escape_print(out, profile->hostname ?: "unknown host");
	fputs(", Linux ", out);
	escape_print(out, profile->kernel_release ?: "unknown");
	fprintf(out, ", %s, after %s of tracking\n",
		origin_date(profile->time_ms).text,
		units_time(profile->elapsed_ms).text);
	print_filters(out, profile);
	if (profile->sampled)
		fprintf(out, "  Sampled once in %s.\n",
			units_size(origin_sample_bytes(profile)).text);
	if (origin->gap_count)
		fprintf(out,
			"  Gaps: %" PRIu64
			". Counting began again after each.\n",
			origin->gap_count);
	if (!origin->complete)
		fputs("  The recording was cut short, or is still being written.\n",
		      out);
	text_line(out, "  Command: ", origin->command_line);
	text_line(out, "  Workload: ", origin->ending);
	text_line(out, "  Exit status: ", origin->status);
	text_line(out, "  Taint: ", origin->taint);
	/* A verdict begins with it. */
	if (!origin->verdict)
		text_line(out, "  ", origin->summary);
}
