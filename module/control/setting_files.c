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
 * @mid_line: a write ended in mid-line, so what follows is only the rest of it
 */
struct line_file {
	const struct memalloc_setting *setting;
	bool mid_line;
};

static struct memalloc_file setting_files[MEMALLOC_SETTING_COUNT];

static int show_line(struct seq_file *out, void *unused)
{
	const struct line_file *state = out->private;
	struct memalloc_settings *settings;
	char text[MEMALLOC_VALUE_MAX];

	if (!state->setting) {
		seq_puts(out, "start stop reset\n");
		return 0;
	}
	settings = memalloc_control_settings();
	state->setting->format(state->setting, settings, text);
	memalloc_settings_put(settings);
	/* A setting has no control codes, and must read back as it was written. */
	seq_printf(out, "%s\n", text);
	return 0;
}

static int open_line(const struct memalloc_file *entry, struct file *file)
{
	struct line_file *state = kzalloc(sizeof(*state), GFP_KERNEL);
	int err;

	if (!state)
		return -ENOMEM;
	if (entry != &memalloc_control_file)
		state->setting = &memalloc_setting_table[entry - setting_files];
	err = single_open(file, show_line, state);
	if (err)
		kfree(state);
	return err;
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

static ssize_t write_line(struct file *file, const char __user *data,
			  size_t size)
{
	struct line_file *state = memalloc_file_private(file);
	bool terminated;
	char *line;
	int err;

	if (!size)
		return 0;
	if (READ_ONCE(state->mid_line))
		return memalloc_control_refuse(
			-EINVAL, "a value must come in one write");
	line = memalloc_text_copy_line(data, size, &terminated);
	WRITE_ONCE(state->mid_line, !terminated);
	if (IS_ERR(line))
		return memalloc_control_refuse(
			PTR_ERR(line),
			"a value must be one short line of text");
	if (state->setting)
		err = memalloc_control_set(state->setting->name, line);
	else
		err = run_command(line);
	kfree(line);
	return err ?: size;
}

static int release_line(struct inode *inode, struct file *file)
{
	kfree(memalloc_file_private(file));
	return single_release(inode, file);
}

const struct memalloc_file memalloc_control_file = {
	.name = "control",
	.open = open_line,
	.write = write_line,
	.release = release_line,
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
