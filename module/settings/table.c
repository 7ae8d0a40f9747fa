// SPDX-License-Identifier: GPL-2.0
/* Makes the table of settings, and turns each kind to and from text. */
#include <linux/ctype.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <memalloc/abi.h>

#include "base/allocator.h"
#include "base/text.h"
#include "settings/settings.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

static void *field(const struct memalloc_setting *setting,
		   const struct memalloc_settings *settings)
{
	return (void *)settings + setting->offset;
}

static u64 load(const struct memalloc_setting *setting,
		const struct memalloc_settings *settings)
{
	if (setting->width == sizeof(u64))
		return *(u64 *)field(setting, settings);
	return *(u32 *)field(setting, settings);
}

static void store(const struct memalloc_setting *setting,
		  struct memalloc_settings *settings, u64 value)
{
	if (setting->width == sizeof(u64))
		*(u64 *)field(setting, settings) = value;
	else
		*(u32 *)field(setting, settings) = value;
}

static int store_in_range(const struct memalloc_setting *setting,
			  struct memalloc_settings *settings, int err,
			  u64 value, struct memalloc_error *error)
{
	if (err || value < setting->least || value > setting->most)
		return memalloc_fail(error, err ?: -ERANGE,
				     "%s takes a number from %llu to %llu",
				     setting->name, setting->least,
				     setting->most);
	store(setting, settings, value);
	return 0;
}

static int parse_number(const struct memalloc_setting *setting,
			struct memalloc_settings *settings, char *text,
			struct memalloc_error *error)
{
	u64 value = 0;
	int err = kstrtou64(strim(text), 10, &value);

	return store_in_range(setting, settings, err, value, error);
}

static int parse_size(const struct memalloc_setting *setting,
		      struct memalloc_settings *settings, char *text,
		      struct memalloc_error *error)
{
	u64 value = 0;
	int err = memalloc_text_parse_size(strim(text), &value);

	return store_in_range(setting, settings, err, value, error);
}

static int parse_flag(const struct memalloc_setting *setting,
		      struct memalloc_settings *settings, char *text,
		      struct memalloc_error *error)
{
	static const char *const words[] = { "0", "1", "N", "Y", "n", "y" };
	int found = match_string(words, ARRAY_SIZE(words), strim(text));

	if (found < 0)
		return memalloc_fail(error, -EINVAL, "%s takes 0 or 1",
				     setting->name);
	store(setting, settings, found % 2);
	return 0;
}

static void format_number(const struct memalloc_setting *setting,
			  const struct memalloc_settings *settings, char *text)
{
	snprintf(text, MEMALLOC_VALUE_MAX, "%llu", load(setting, settings));
}

static void join_words(const char *const *words, u64 chosen, char *text,
		       size_t size)
{
	size_t length = 0, i;

	for (i = 0; words[i]; i++) {
		if (chosen & BIT(i))
			length += scnprintf(text + length, size - length,
					    "%s%s", length ? "," : "",
					    words[i]);
	}
	if (!length)
		strscpy(text, "none", size);
}

static int refuse_word(const struct memalloc_setting *setting, const char *word,
		       struct memalloc_error *error)
{
	char choices[64];

	join_words(setting->words, U64_MAX, choices, sizeof(choices));
	return memalloc_fail(error, -EINVAL, "%s: '%.40s' is not among %s",
			     setting->name, word, choices);
}

static int parse_choice(const struct memalloc_setting *setting,
			struct memalloc_settings *settings, char *text,
			struct memalloc_error *error)
{
	int found = match_string(setting->words, -1, strim(text));

	if (found < 0)
		return refuse_word(setting, text, error);
	store(setting, settings, found);
	return 0;
}

static void format_choice(const struct memalloc_setting *setting,
			  const struct memalloc_settings *settings, char *text)
{
	strscpy(text, setting->words[load(setting, settings)],
		MEMALLOC_VALUE_MAX);
}

static u64 all_words(const struct memalloc_setting *setting)
{
	unsigned int count = 0;

	while (setting->words[count])
		count++;
	return BIT(count) - 1;
}

/* A list accepts "none", unless the setting has a nonzero .least. */
static int parse_list(const struct memalloc_setting *setting,
		      struct memalloc_settings *settings, char *text,
		      struct memalloc_error *error)
{
	u64 chosen = 0;
	char *word;
	int found;

	while (text) {
		word = strim(strsep(&text, ","));
		found = match_string(setting->words, -1, word);
		if (found >= 0)
			chosen |= BIT(found);
		else if (!strcmp(word, "all"))
			chosen = all_words(setting);
		else if (setting->least || strcmp(word, "none"))
			return refuse_word(setting, word, error);
	}
	store(setting, settings, chosen);
	return 0;
}

static void format_list(const struct memalloc_setting *setting,
			const struct memalloc_settings *settings, char *text)
{
	join_words(setting->words, load(setting, settings), text,
		   MEMALLOC_VALUE_MAX);
}

static int parse_name(const struct memalloc_setting *setting,
		      struct memalloc_settings *settings, char *text,
		      struct memalloc_error *error)
{
	const char *byte;

	for (byte = text; *byte; byte++) {
		if (isascii(*byte) && iscntrl(*byte))
			return memalloc_fail(error, -EINVAL,
					     "%s: the name has a control code",
					     setting->name);
	}
	if (strscpy(field(setting, settings), text, setting->width) < 0)
		return memalloc_fail(error, -E2BIG,
				     "%s: a name has at most %zu bytes",
				     setting->name, setting->width - 1);
	return 0;
}

static void format_name(const struct memalloc_setting *setting,
			const struct memalloc_settings *settings, char *text)
{
	strscpy(text, field(setting, settings), MEMALLOC_VALUE_MAX);
}

static int parse_module(const struct memalloc_setting *setting,
			struct memalloc_settings *settings, char *text,
			struct memalloc_error *error)
{
	/* Module names have underscores, but modprobe accepts dashes for them too. */
	strreplace(text, '-', '_');
	return parse_name(setting, settings, strim(text), error);
}

static int parse_cache(const struct memalloc_setting *setting,
		       struct memalloc_settings *settings, char *text,
		       struct memalloc_error *error)
{
	int err = parse_name(setting, settings, text, error);

	if (err)
		return err;
	err = memalloc_filter_set_cache(&settings->filter, text);
	if (err)
		return memalloc_fail(error, err,
				     "cache: no room for the aliases of %s",
				     text);
	return 0;
}

/* Returns the length of the usual mount point at the start of @path, or zero. */
static size_t mount_length(const char *path)
{
#ifdef CONFIG_MEMCG
	if (!cgroup_subsys_on_dfl(memory_cgrp_subsys))
		return str_has_prefix(path, CGROUP_MOUNT "/memory");
#endif
	return str_has_prefix(path, CGROUP_MOUNT);
}

static int parse_cgroup(const struct memalloc_setting *setting,
			struct memalloc_settings *settings, char *text,
			struct memalloc_error *error)
{
	char *rest = text + mount_length(text);
	int err;

	if (rest != text && !*rest)
		strscpy(text, "/", MEMALLOC_VALUE_MAX);
	else if (*rest == '/')
		text = rest;
	err = parse_name(setting, settings, text, error);
	if (err)
		return err;
	err = memalloc_filter_set_cgroup(&settings->filter, text);
	if (err)
		return memalloc_fail(error, err, "there is no cgroup %s", text);
	return 0;
}

static int parse_pid(const struct memalloc_setting *setting,
		     struct memalloc_settings *settings, char *text,
		     struct memalloc_error *error)
{
	if (kstrtoint(strim(text), 10, &settings->pid) || !settings->pid ||
	    settings->pid < -1)
		return memalloc_fail(
			error, -EINVAL,
			"pid takes a process id, or -1 for the whole kernel");
	if (memalloc_filter_set_pid(&settings->filter, settings->pid))
		return memalloc_fail(error, -ESRCH, "pid %d does not exist",
				     settings->pid);
	return 0;
}

static void format_pid(const struct memalloc_setting *setting,
		       const struct memalloc_settings *settings, char *text)
{
	snprintf(text, MEMALLOC_VALUE_MAX, "%d", settings->pid);
}

static int parse_stack_ids(const struct memalloc_setting *setting,
			   struct memalloc_settings *settings, char *text,
			   struct memalloc_error *error)
{
	u32 *ids = field(setting, settings);
	unsigned int count;

	memset(ids, 0, setting->width);
	text = strim(text);
	if (!strcmp(text, "all"))
		ids[0] = MEMALLOC_FREES_OF_ALL;
	if (ids[0] || !*text || !strcmp(text, "none"))
		return 0;
	for (count = 0; text; count++) {
		if (count == MEMALLOC_FREES_OF_MAX ||
		    kstrtou32(strim(strsep(&text, ",")), 10, &ids[count]) ||
		    !ids[count])
			return memalloc_fail(
				error, -EINVAL,
				"%s takes up to %d stack ids, or all",
				setting->name, MEMALLOC_FREES_OF_MAX);
	}
	return 0;
}

static void format_stack_ids(const struct memalloc_setting *setting,
			     const struct memalloc_settings *settings,
			     char *text)
{
	const u32 *id = field(setting, settings);
	size_t length = 0;

	strscpy(text, *id == MEMALLOC_FREES_OF_ALL ? "all" : "",
		MEMALLOC_VALUE_MAX);
	for (; *id && *id != MEMALLOC_FREES_OF_ALL; id++)
		length += scnprintf(text + length, MEMALLOC_VALUE_MAX - length,
				    "%s%u", length ? "," : "", *id);
}

#define format_size format_number
#define format_flag format_number
#define format_module format_name
#define format_cache format_name
#define format_cgroup format_name

#define WORDS(...) .words = ((const char *const[]){ __VA_ARGS__, NULL })
#define SETTING(label, member, kind, help, ...)                    \
	{ .name = #label,                                          \
	  .parse = parse_##kind,                                   \
	  .format = format_##kind,                                 \
	  .offset = offsetof(struct memalloc_settings, member),    \
	  .width = sizeof_field(struct memalloc_settings, member), \
	  __VA_ARGS__ },

const struct memalloc_setting memalloc_setting_table[] = {
#include "settings/list.h"
};

/* Context: Any. Gives zeroed settings their defaults. @inherited may be NULL. */
void memalloc_settings_initialize(struct memalloc_settings *settings,
				  const struct memalloc_settings *inherited)
{
	const struct memalloc_setting *setting;

	memalloc_for_each_setting(setting) {
		if (inherited && setting->inherited)
			memcpy(field(setting, settings),
			       field(setting, inherited), setting->width);
		else if (setting->initial)
			store(setting, settings, setting->initial);
	}
}
