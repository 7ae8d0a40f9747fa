// SPDX-License-Identifier: GPL-2.0
/* The files that people write: one for each setting, and control. */
#include <linux/slab.h>
#include <linux/string.h>

#include "base/text.h"
#include "control/control.h"
#include "control/sessions.h"

/**
 * struct line_file - an open file that takes one line a write
 * @setting: what it changes, or NULL for the control file
 * @mid_line: the last write had no newline, so the next would be part of a value
 */
struct line_file {
	const struct memalloc_setting *setting;
	bool mid_line;
};

static struct memalloc_file setting_files[MEMALLOC_SETTING_COUNT];

static void show_line(struct seq_file *out, loff_t step)
{
	const struct line_file *file = out->private;
	struct memalloc_settings *settings;
	char text[MEMALLOC_VALUE_MAX];

	if (!file->setting) {
		seq_puts(out, "start stop reset\n");
		return;
	}
	settings = memalloc_control_settings();
	file->setting->format(file->setting, settings, text);
	memalloc_settings_put(settings);
	/* A setting has no control codes, and must read back as it was written. */
	seq_printf(out, "%s\n", text);
}

static int open_line(const struct memalloc_file *entry, void *state)
{
	struct line_file *file = state;

	if (entry != &memalloc_control_file)
		file->setting = &memalloc_setting_table[entry - setting_files];
	return 0;
}

static int run_command(char *line)
{
	static const char *const commands[] = {
		[MEMALLOC_START] = "start",
		[MEMALLOC_STOP] = "stop",
		[MEMALLOC_RESET] = "reset",
	};
	int command = match_string(commands, ARRAY_SIZE(commands), strim(line));

	if (command < 0)
		return memalloc_control_refuse(
			-EINVAL, "control takes start, stop or reset");
	return memalloc_control_command(command);
}

static int write_line(void *state, const char __user *data, size_t size)
{
	struct line_file *file = state;
	bool terminated;
	char *line;
	int err;

	if (!size)
		return 0;
	if (file->mid_line)
		return memalloc_control_refuse(
			-EINVAL, "a value must come in one write");
	line = memalloc_text_copy_line(data, size, &terminated);
	file->mid_line = !terminated;
	if (IS_ERR(line))
		return memalloc_control_refuse(
			PTR_ERR(line),
			"a value must be one short line of text");
	if (file->setting)
		err = memalloc_control_set(file->setting->name, line);
	else
		err = run_command(line);
	kfree(line);
	return err;
}

const struct memalloc_file memalloc_control_file = {
	.name = "control",
	.state_bytes = sizeof(struct line_file),
	.open = open_line,
	.show = show_line,
	.write = write_line,
};

/**
 * memalloc_setting_file() - describe a setting's file
 * @index: into the table of settings
 *
 * Context: Process, while the module loads.
 * Return: The file.
 */
const struct memalloc_file *memalloc_setting_file(unsigned int index)
{
	struct memalloc_file *entry = &setting_files[index];
	const char *name = memalloc_setting_table[index].name;

	*entry = memalloc_control_file;
	/*
	 * The file "top" is the report, so the setting "top" needs another file name.
	 */
	entry->name = strcmp(name, "top") ? name : "top_count";
	return entry;
}
