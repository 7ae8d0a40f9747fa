// SPDX-License-Identifier: GPL-2.0
/* Makes, changes and checks a set of settings. */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "base/budget.h"
#include "settings/settings.h"

/**
 * memalloc_settings_defaults() - make settings that can be changed
 * @inherited: gives the settings that sessions keep, or is NULL
 *
 * Context: Process. May sleep.
 * Return: The settings, or NULL for want of memory.
 */
struct memalloc_settings *
memalloc_settings_defaults(const struct memalloc_settings *inherited)
{
	struct memalloc_settings *settings;

	settings = kzalloc(sizeof(*settings), GFP_KERNEL);
	if (!settings)
		return NULL;
	kref_init(&settings->users);
	settings->max_memory_mb = memalloc_budget_default_cap() / SZ_1M;
	memalloc_settings_initialize(settings, inherited);
	return settings;
}

/**
 * memalloc_settings_copy() - make a copy that can be changed
 * @settings: the original
 *
 * Context: Process. May sleep.
 * Return: The copy, or NULL for want of memory.
 */
struct memalloc_settings *
memalloc_settings_copy(const struct memalloc_settings *settings)
{
	struct memalloc_settings *copy =
		kmemdup(settings, sizeof(*settings), GFP_KERNEL);

	if (!copy)
		return NULL;
	kref_init(&copy->users);
	memalloc_filter_copy(&copy->filter, &settings->filter);
	return copy;
}

static void release(struct kref *users)
{
	struct memalloc_settings *settings =
		container_of(users, struct memalloc_settings, users);

	memalloc_filter_release(&settings->filter);
	kfree(settings);
}

/**
 * memalloc_settings_put() - drop a reference
 * @settings: the settings, or NULL
 *
 * Context: Process. May sleep.
 */
void memalloc_settings_put(struct memalloc_settings *settings)
{
	if (settings)
		kref_put(&settings->users, release);
}

/* Context: Any. Returns NULL if there is no such setting. */
const struct memalloc_setting *memalloc_settings_find(const char *name)
{
	const struct memalloc_setting *setting;

	memalloc_for_each_setting(setting) {
		if (!strcmp(setting->name, name))
			return setting;
	}
	return NULL;
}

/**
 * memalloc_settings_change() - set one setting from text
 * @settings: not yet sealed; to be dropped after a failure
 * @name: the setting
 * @value: its new value
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0, or a negative errno.
 */
int memalloc_settings_change(struct memalloc_settings *settings,
			     const char *name, const char *value,
			     struct memalloc_error *error)
{
	const struct memalloc_setting *setting = memalloc_settings_find(name);
	char text[MEMALLOC_VALUE_MAX];

	if (!setting)
		return memalloc_fail(error, -EINVAL, "%s is not a setting",
				     name);
	if (strscpy(text, value, sizeof(text)) < 0)
		return memalloc_fail(error, -E2BIG, "%s: the value is too long",
				     name);
	return setting->parse(setting, settings, text, error);
}

/**
 * memalloc_settings_seal() - check the settings against each other, and finish
 * @settings: changed no more after this; to be dropped after a failure
 * @error: set on failure
 *
 * Context: Process. Sleeps.
 * Return: 0, or a negative errno.
 */
int memalloc_settings_seal(struct memalloc_settings *settings,
			   struct memalloc_error *error)
{
	struct memalloc_filter *filter = &settings->filter;
	int err;

	if (filter->max_size && filter->min_size > filter->max_size)
		return memalloc_fail(error, -EINVAL,
				     "min_size %llu is above max_size %llu",
				     filter->min_size, filter->max_size);
	err = memalloc_filter_set_children(filter, settings->children);
	if (err)
		return memalloc_fail(error, err, "children: %s",
				     err == -ENOMEM ?
					     "out of memory" :
					     "this kernel cannot trace forks");
	memalloc_filter_seal(filter);
	return 0;
}
