// SPDX-License-Identifier: GPL-2.0
/* The file through which a program holds tracking for as long as it lives. */
#include <linux/slab.h>
#include <linux/string.h>
#include <memalloc/abi.h>

#include "base/tagged.h"
#include "base/text.h"
#include "control/control.h"
#include "control/sessions.h"

struct session_file {
	struct memalloc_session session;
	struct mutex lock; /* Guards @error. */
	struct memalloc_error error;
};

static int show_session(struct seq_file *out, void *unused)
{
	struct session_file *state = out->private;
	const char *role;
	u32 generation;

	role = memalloc_session_role(&state->session, &generation);
	memalloc_tagged_begin(out, "session");
	seq_printf(out, " version=%s role=%s generation=%u", MEMALLOC_VERSION,
		   role, generation);
	mutex_lock(&state->lock);
	memalloc_tagged_text(out, "error", state->error.text);
	mutex_unlock(&state->lock);
	seq_putc(out, '\n');
	return 0;
}

static int open_session(const struct memalloc_file *entry, struct file *file)
{
	struct session_file *state = kzalloc(sizeof(*state), GFP_KERNEL);
	int err;

	if (!state)
		return -ENOMEM;
	INIT_LIST_HEAD(&state->session.link);
	mutex_init(&state->lock);
	err = single_open(file, show_session, state);
	if (err)
		kfree(state);
	return err;
}

static int run_command(struct memalloc_session *session, char *line,
		       struct memalloc_error *error)
{
	static const char *const commands[] = {
		[MEMALLOC_START] = "resume",
		[MEMALLOC_STOP] = "stop",
		[MEMALLOC_RESET] = "reset",
	};
	const char *word = strsep(&line, " ");
	int command = match_string(commands, ARRAY_SIZE(commands), word);

	if (!strcmp(word, "start"))
		return memalloc_session_start(session, line, error);
	if (!strcmp(word, "set"))
		return memalloc_session_set(session, line, error);
	if (command < 0 || line)
		return memalloc_fail(error, -EINVAL, "not a command");
	return memalloc_session_command(session, command, error);
}

static ssize_t write_session(struct file *file, const char __user *data,
			     size_t size)
{
	struct session_file *state = memalloc_file_private(file);
	char *line = memalloc_text_copy_line(data, size, NULL);
	struct memalloc_error error = {};
	int err;

	if (IS_ERR(line)) {
		err = memalloc_fail(&error, PTR_ERR(line),
				    "a command must be one short line of text");
	} else {
		err = run_command(&state->session, line, &error);
		kfree(line);
	}
	if (!err)
		error.text[0] = '\0';
	mutex_lock(&state->lock);
	state->error = error;
	mutex_unlock(&state->lock);
	return err ?: size;
}

static int release_session(struct inode *inode, struct file *file)
{
	struct session_file *state = memalloc_file_private(file);

	memalloc_session_leave(&state->session);
	kfree(state);
	return single_release(inode, file);
}

const struct memalloc_file memalloc_session_file = {
	.name = "session",
	.open = open_session,
	.write = write_session,
	.release = release_session,
};
