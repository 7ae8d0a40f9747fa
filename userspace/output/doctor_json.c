// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * doctor's report for scripts. It has every holder, so it is printed as it is made.
 */
#include <sys/param.h>

#include "output/census.h"
#include "output/doctor.h"
#include "output/json.h"

static const char *const freed_by_names[FREED_BY_COUNT] = { "restart",
							    "reclaim",
							    "nothing" };

/* It frees the text. */
static void set_text(struct json_object *object, const char *key, char *text)
{
	json_set(object, key, text);
	free(text);
}

static void set_place(struct json_object *object,
		      const struct inventory *inventory,
		      const struct holder *holder)
{
	json_set(object, "name", holder->name);
	if (!holder->pid)
		return;
	json_set(object, "pid", holder->pid);
	json_set(object, "cgroup", inventory->holders[holder->parent].name);
}

static struct json_object *holding_json(const struct holding_entry *entry)
{
	const struct holding *holding = holding_of(entry);
	struct json_object *object = json_new_object();

	json_set(object, "bytes", holding->bytes);
	if (holding_types[entry->kind].pile)
		json_set(object, "count", holding->count);
	json_set(object, "largest", holding->name);
	json_set(object, "freed_by", freed_by_names[holding_freed_by(entry)]);
	return object;
}

static struct json_object *entry_json(const struct inventory *inventory,
				      const struct holding_entry *entry)
{
	struct json_object *object = holding_json(entry);

	set_place(object, inventory, entry->holder);
	json_set(object, "holding", holding_types[entry->kind].key);
	set_text(object, "holder", holder_describe(inventory, entry->holder));
	set_text(object, "command", holding_command(inventory, entry));
	return object;
}

static struct json_object *suspect_json(const struct inventory *inventory,
					const struct suspect *suspect)
{
	static const char *const kinds[] = { [GAUGE_MEMINFO] = "meminfo",
					     [GAUGE_CACHE] = "cache",
					     [GAUGE_PROCESS] = "process",
					     [GAUGE_DERIVED] = "derived",
					     NULL };
	const struct gauge *gauge = suspect->gauge;
	struct json_object *object;
	bool is_count;

	if (!gauge) {
		object = entry_json(inventory, &suspect->entry);
		json_set(object, "kind", "holding");
		json_set(object, "growth_bytes", suspect->growth);
		if (holding_types[suspect->entry.kind].pile)
			json_set(object, "growth_count",
				 suspect->entry.growth_count);
		return object;
	}
	is_count = diagnosis_is_count(gauge);
	object = json_record(gauge, COLUMN(gauge, name),
			     COLUMN(gauge, kind, kinds));
	if (gauge->pid)
		json_set(object, "pid", gauge->pid);
	json_set(object, is_count ? "count" : "bytes", gauge->value);
	json_set(object, is_count ? "growth_count" : "growth_bytes",
		 suspect->growth);
	return object;
}

static struct json_object *holder_json(const struct inventory *inventory,
				       const struct holder *holder)
{
	struct json_object *object = json_new_object(), *holdings;
	struct holding_entry entry = { holder };

	json_set(object, "kind",
		 holder->pid		      ? "process" :
		 holder == inventory->holders ? "host" :
						"cgroup");
	set_place(object, inventory, holder);
	json_set(object, "restart_bytes", holder->totals[FREED_BY_RESTART]);
	json_set(object, "reclaim_bytes", holder->totals[FREED_BY_RECLAIM]);
	json_set(object, "staying_bytes", holder->totals[FREED_BY_NOTHING]);
	if (holder->charged_bytes)
		json_set(object, "charged_bytes", holder->charged_bytes);
	holdings = json_set(object, "holdings", json_new_object());
	for (; entry.kind < HOLDING_KINDS; entry.kind++) {
		if (holding_of(&entry)->bytes || holding_of(&entry)->count)
			json_set(holdings, holding_types[entry.kind].key,
				 holding_json(&entry));
	}
	return object;
}

static void set_gauge(struct json_object *root, const char *key,
		      const struct usage *usage, const char *name)
{
	const struct gauge *gauge = usage_find(usage, GAUGE_DERIVED, name);

	if (gauge)
		json_set(root, key, MAX(gauge->value, 0));
}

static struct json_object *head_json(const struct doctor_report *report)
{
	struct json_object *root = json_document("memalloc-doctor");
	const struct diagnosis *diagnosis = &report->diagnosis;
	const struct usage *usage = diagnosis->usage;

	json_set(root, "module_usable", report->is_usable);
	json_set(root, "notes", json_lines(report->notes));
	json_set(root, "elapsed_ms", report->duration_ms);
	set_gauge(root, "kernel_bytes", usage, USAGE_KERNEL);
	set_gauge(root, "unaccounted_bytes", usage, USAGE_UNACCOUNTED);
	set_gauge(root, "dying_cgroups", usage, USAGE_DYING_CGROUPS);
	set_gauge(root, "slab_object_bytes", usage, USAGE_SLAB_OBJECTS);
	json_set(root, "abnormal", census_abnormal_json(&diagnosis->census));
	json_set(root, "next", diagnosis->next);
	json_set(root, "unread_namespaces",
		 diagnosis->inventory->unread_namespaces);
	json_set(root, "processes",
		 json_record(diagnosis->inventory,
			     COLUMN_AS("listed", inventory, processes),
			     COLUMN(inventory, ended),
			     COLUMN(inventory, denied),
			     COLUMN(inventory, stalled)));
	return root;
}

void doctor_print_json(FILE *out, const struct doctor_report *report)
{
	struct json_stream stream = json_stream_begin(out, head_json(report));
	const struct diagnosis *diagnosis = &report->diagnosis;
	const struct inventory *inventory = diagnosis->inventory;

	json_stream_array(&stream, "growing");
	for (size_t i = 0; i < diagnosis->suspect_count; i++)
		json_stream_add(&stream, suspect_json(inventory,
						      &diagnosis->suspects[i]));
	json_stream_array(&stream, "problems");
	for (size_t i = 0; i < diagnosis->problem_count; i++)
		json_stream_add(&stream,
				entry_json(inventory, &diagnosis->problems[i]));
	json_stream_array(&stream, "holders");
	for (size_t i = 0; i < inventory->count; i++)
		json_stream_add(&stream,
				holder_json(inventory, &inventory->holders[i]));
	json_stream_end(&stream);
}
