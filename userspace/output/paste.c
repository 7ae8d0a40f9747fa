// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format paste: the likeliest leak, for a bug report or a mail. It has no address
 * and no host's name.
 */
#include <string.h>

#include "model/trend.h"
#include "output/export.h"
#include "output/json_parts.h"
#include "output/text.h"

static const struct {
	const char *key, *text;
} form[] = {
#define ROW(...) { __VA_ARGS__ },
#include "model/paste.def"
};

static struct json_object *list_frames(const struct stack *stack)
{
	struct json_object *list = json_new_array();

	for (uint32_t i = 0; i < stack->depth; i++) {
		char *text = names_frame(stack->frames[i], false);

		json_append(list, text);
		free(text);
	}
	if (!stack->depth || stack->truncated)
		json_append(list, "...");
	return list;
}

static struct json_object *collect_values(const struct report *report,
					  const struct freers *freers,
					  const struct row *row)
{
	const struct profile *profile = report->profile;
	struct json_object *values = json_parts_fields(profile, row, true);
	struct json_object *spots =
		json_set(values, "blind_spots", json_new_array());
	char *taint = origin_taint(report->origin);
	const struct freed *freer;

	for (size_t i = 0; i < profile->blind_spots.count; i++)
		json_append(spots, profile->blind_spots.items[i].name);
	json_set(values, "kernel", profile->kernel_release);
	json_set(values, "taint", taint);
	json_set(values, "reader", report->origin->version);
	json_set(values, "sample_bytes", origin_sample_bytes(profile));
	json_set(values, "dropped", profile_lost_events(profile));
	json_set(values, "frames", list_frames(row->stack));
	if (freers_of(freers, row->stack, &freer)) {
		json_set(values, "freed_objects", freer->objects);
		json_set(values, "freed_frames", list_frames(freer->by));
	}
	free(taint);
	return values;
}

/* Print @text with each {key} replaced. If a value is a list, repeat it for each element. */
static void fill_in(FILE *out, const char *text, struct json_object *values,
		    size_t at)
{
	bool has_more = false;

	for (const char *c = text; *c; c++) {
		struct json_object *value;
		char key[32];

		if (sscanf(c, "{%31[^}]", key) != 1) {
			/* The form begins with no empty line. */
			if (*c != '\n' || text != form[0].text)
				fputc(*c, out);
			continue;
		}
		value = json_object_object_get(values, key);
		if (json_object_is_type(value, json_type_array)) {
			has_more = at + 1 < json_object_array_length(value);
			value = json_object_array_get_idx(value, at);
		}
		text_stored(out, json_object_get_string(value) ?: "0", "\\");
		c = strchr(c, '}');
	}
	if (has_more)
		fill_in(out, text, values, at + 1);
}

static bool is_given(struct json_object *value)
{
	return json_object_is_type(value, json_type_array) ?
		       json_object_array_length(value) > 0 :
		       json_object_get_boolean(value);
}

int paste_export(FILE *out, const struct report *report)
{
	enum order order = origin_order(report->origin, report->profile);
	struct ranking ranking;
	struct freers freers;
	size_t shown = 0;

	freers_build(&freers, report->profile);
	trend_rank(&ranking, report->profile, order);
	for (size_t i = 0; i < ranking.row_count && shown < report->top; i++) {
		struct json_object *values;

		if (order ? i >= ranking.live_count :
			    !ranking.rows[i].counts.objects)
			continue;
		if (shown++)
			fputc('\n', out);
		values = collect_values(report, &freers, &ranking.rows[i]);
		for (size_t j = 0; j < ARRAY_SIZE(form); j++) {
			if (is_given(json_object_object_get(values,
							    form[j].key)))
				fill_in(out, form[j].text, values, 0);
		}
		fputc('\n', out);
		json_object_put(values);
	}
	ranking_free(&ranking);
	freers_free(&freers);
	return shown ? 0 :
		       log_error(
			       "no stack holds memory, so there is nothing to paste");
}
