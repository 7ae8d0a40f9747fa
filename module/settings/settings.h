/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_SETTINGS_SETTINGS_H
#define MEMALLOC_SETTINGS_SETTINGS_H

#include <linux/module.h>

#include "base/error.h"
#include "settings/filter.h"

enum {
#define SETTING(name, ...) MEMALLOC_SETTING_##name,
#include "settings/list.h"
#undef SETTING
	MEMALLOC_SETTING_COUNT
};

/* The longest value, with its NUL. */
#define MEMALLOC_VALUE_MAX 512

/*
 * Every setting, as one value. A change is made to a copy and checked whole, so
 * a bad one changes nothing. docs/interface.md says what each means.
 */
struct memalloc_settings {
	struct kref users;
	struct memalloc_filter filter;
	u64 min_age_ms;
	u64 sample_seed;
	int pid;
	u32 children;
	u32 allocators;
	u32 top;
	u32 depth;
	u32 max_stacks;
	u32 max_memory_mb;
	u32 unwinder;
	char cache[64];
	char module[MODULE_NAME_LEN];
	char cgroup[MEMALLOC_VALUE_MAX];
};

/**
 * struct memalloc_setting - how to read and write one setting
 * @name: the parameter
 * @parse: sets it from text
 * @format: writes it as text, of MEMALLOC_VALUE_MAX at most
 * @offset: of its field in struct memalloc_settings
 * @width: of that field, in bytes
 * @initial: the default of a number, flag, choice or list
 * @least: the least number
 * @most: the greatest
 * @words: the choices, ended by NULL
 * @inherited: a session keeps its present value, and not the default
 * @report_only: it does not affect what is recorded
 */
struct memalloc_setting {
	const char *name;
	int (*parse)(const struct memalloc_setting *setting,
		     struct memalloc_settings *settings, char *text,
		     struct memalloc_error *error);
	void (*format)(const struct memalloc_setting *setting,
		       const struct memalloc_settings *settings, char *text);
	size_t offset;
	size_t width;
	u64 initial;
	u64 least;
	u64 most;
	const char *const *words;
	bool inherited;
	bool report_only;
};

extern const struct memalloc_setting
	memalloc_setting_table[MEMALLOC_SETTING_COUNT];

#define memalloc_for_each_setting(setting)                                \
	for ((setting) = memalloc_setting_table;                          \
	     (setting) < memalloc_setting_table + MEMALLOC_SETTING_COUNT; \
	     (setting)++)

void memalloc_settings_initialize(struct memalloc_settings *settings,
				  const struct memalloc_settings *inherited);

struct memalloc_settings *
memalloc_settings_defaults(const struct memalloc_settings *inherited);
struct memalloc_settings *
memalloc_settings_copy(const struct memalloc_settings *settings);
void memalloc_settings_put(struct memalloc_settings *settings);

const struct memalloc_setting *memalloc_settings_find(const char *name);
int memalloc_settings_change(struct memalloc_settings *settings,
			     const char *name, const char *value,
			     struct memalloc_error *error);
int memalloc_settings_seal(struct memalloc_settings *settings,
			   struct memalloc_error *error);

static inline struct memalloc_settings *
memalloc_settings_get(struct memalloc_settings *settings)
{
	kref_get(&settings->users);
	return settings;
}

#endif /* MEMALLOC_SETTINGS_SETTINGS_H */
