// SPDX-License-Identifier: GPL-2.0
/* The commands, the queue and the framing that "peak" and "io" share. */
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <memalloc/abi.h>

#include "base/budget.h"
#include "base/file.h"
#include "base/text.h"
#include "meters/meter.h"

#define MOST_ENTRIES SZ_16M

/* A place in the file that is neither the totals nor a record. */
#define END_TOKEN ((void *)2)

static void *record_at(const struct memalloc_watch *watch, u64 number)
{
	return watch->records +
	       number % watch->capacity * watch->kind->record_bytes;
}

/**
 * memalloc_watch_queue() - keep a record for the reader, or count it as dropped
 * @watch: the watch
 * @record: copied
 *
 * Context: Any, under the watch's lock.
 */
void memalloc_watch_queue(struct memalloc_watch *watch, const void *record)
{
	lockdep_assert_held(&watch->lock);
	if (watch->queued - watch->released == watch->capacity)
		watch->dropped++;
	else
		memcpy(record_at(watch, watch->queued++), record,
		       watch->kind->record_bytes);
}

/**
 * memalloc_watch_pid() - a pid as the watch's owner sees it
 * @watch: a watch that has started
 * @pid: the pid, or NULL
 *
 * Context: Any.
 * Return: Its number, or 0 if it is outside the owner's namespace.
 */
pid_t memalloc_watch_pid(const struct memalloc_watch *watch, struct pid *pid)
{
	return pid_nr_ns(pid, ns_of_pid(watch->owner));
}

static void set_state(struct memalloc_watch *watch,
		      enum memalloc_watch_state state)
{
	raw_spin_lock_irq(&watch->lock);
	watch->state = state;
	raw_spin_unlock_irq(&watch->lock);
}

static void detach_hooks(struct memalloc_watch *watch)
{
	unsigned int i = MEMALLOC_WATCH_HOOKS;

	while (i--)
		memalloc_tracepoint_detach(&watch->hooks[i]);
}

static int attach_hooks(struct memalloc_watch *watch)
{
	unsigned int i;
	int err = -EOPNOTSUPP;

	watch->kind->get_hooks(watch->hooks);
	for (i = 0; i < MEMALLOC_WATCH_HOOKS && watch->hooks[i].name; i++) {
		err = memalloc_tracepoint_attach(&watch->hooks[i], watch);
		if (err)
			break;
	}
	return err == -ENOENT ? -EOPNOTSUPP : err;
}

static void free_tables(struct memalloc_watch *watch)
{
	memalloc_slots_destroy(&watch->slots);
	memalloc_memory_free(watch->records,
			     watch->capacity * watch->kind->record_bytes);
	watch->records = NULL;
	watch->capacity = 0;
}

static int allocate_tables(struct memalloc_watch *watch, unsigned int slots,
			   unsigned int records)
{
	const struct memalloc_watch_kind *kind = watch->kind;
	int err = memalloc_slots_init(&watch->slots, slots, kind->slot_bytes);

	if (err || !records)
		return err;
	watch->records = memalloc_memory_alloc(records * kind->record_bytes);
	if (!watch->records) {
		free_tables(watch);
		return -ENOMEM;
	}
	watch->capacity = records;
	return 0;
}

static int parse_sizes(char *options, unsigned int *slots,
		       unsigned int *records)
{
	unsigned int number;
	char *key, *value;
	int found;

	while ((found = memalloc_text_next_field(&options, &key, &value)) > 0) {
		if (kstrtouint(value, 10, &number) || number > MOST_ENTRIES)
			return -EINVAL;
		if (!strcmp(key, "slots") && number)
			*slots = number;
		else if (!strcmp(key, "records"))
			*records = number;
		else
			return -EINVAL;
	}
	return found;
}

static int start(struct memalloc_watch *watch, char *options)
{
	unsigned int records = watch->kind->default_records;
	unsigned int slots = watch->kind->default_slots;
	int err;

	if (watch->state != MEMALLOC_WATCH_IDLE)
		return -EBUSY;
	err = parse_sizes(options, &slots, &records) ?:
		      allocate_tables(watch, slots, records);
	if (err)
		return err;

	watch->owner = get_pid(task_tgid(current));
	set_state(watch, MEMALLOC_WATCH_RUNNING);
	err = attach_hooks(watch);
	if (err) {
		/* Probes may have run, so this file cannot start afresh. */
		detach_hooks(watch);
		set_state(watch, MEMALLOC_WATCH_STOPPED);
	}
	return err;
}

static int stop(struct memalloc_watch *watch)
{
	if (watch->state != MEMALLOC_WATCH_RUNNING)
		return -EINVAL;
	/* A probe that is still running sees the state, so none is awaited. */
	set_state(watch, MEMALLOC_WATCH_STOPPED);
	detach_hooks(watch);
	if (watch->kind->stop)
		watch->kind->stop(watch);
	return 0;
}

static int release_batch(struct memalloc_watch *watch)
{
	raw_spin_lock_irq(&watch->lock);
	watch->released = watch->batch_end;
	raw_spin_unlock_irq(&watch->lock);
	return 0;
}

static int next_batch(struct memalloc_watch *watch)
{
	raw_spin_lock_irq(&watch->lock);
	watch->released = watch->batch_end;
	watch->batch_end = watch->queued;
	raw_spin_unlock_irq(&watch->lock);
	return 0;
}

static int obey(struct memalloc_watch *watch, char *line)
{
	const char *command = strsep(&line, " ");

	if (!strcmp(command, "start"))
		return start(watch, line);
	if (!strcmp(command, "stop") && !line)
		return stop(watch);
	if (!strcmp(command, "next") && !line)
		return next_batch(watch);
	if (!strcmp(command, "done") && !line)
		return release_batch(watch);
	return -EINVAL;
}

/**
 * memalloc_watch_write() - take one command
 * @file: a file from memalloc_watch_open()
 * @data: "start [slots=N] [records=N]", "next", "done" or "stop"
 * @size: its length
 *
 * Context: Process. May sleep.
 * Return: @size, or an error.
 */
ssize_t memalloc_watch_write(struct file *file, const char __user *data,
			     size_t size)
{
	struct seq_file *seq = file->private_data;
	char *line = memalloc_text_copy_line(data, size, NULL);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&seq->lock);
	err = obey(seq->private, line);
	mutex_unlock(&seq->lock);
	kfree(line);
	return err ? err : (ssize_t)size;
}

/* Probes never write to the batch, so it is read without the lock. */
static void *seek_item(struct seq_file *out, loff_t *position)
{
	const struct memalloc_watch *watch = out->private;
	u64 batch = watch->batch_end - watch->released;

	if (!*position)
		return SEQ_START_TOKEN;
	if (*position <= batch)
		return record_at(watch, watch->released + *position - 1);
	return *position == batch + 1 ? END_TOKEN : NULL;
}

static void *next_item(struct seq_file *out, void *item, loff_t *position)
{
	++*position;
	return seek_item(out, position);
}

static void stop_reading(struct seq_file *out, void *item)
{
}

static void show_totals(struct seq_file *out, struct memalloc_watch *watch)
{
	static const char *const states[] = {
		[MEMALLOC_WATCH_IDLE] = "idle",
		[MEMALLOC_WATCH_RUNNING] = "running",
		[MEMALLOC_WATCH_STOPPED] = "stopped",
	};

	seq_printf(out, "%s abi=%d.%d state=%s dropped=%llu\n",
		   watch->kind->name, MEMALLOC_ABI_MAJOR, MEMALLOC_ABI_MINOR,
		   states[watch->state], READ_ONCE(watch->dropped));
	watch->total_rows = 1 + watch->kind->show_totals(out, watch);
}

static int show_item(struct seq_file *out, void *item)
{
	struct memalloc_watch *watch = out->private;
	u64 batch = watch->batch_end - watch->released;

	if (item == SEQ_START_TOKEN)
		show_totals(out, watch);
	else if (item == END_TOKEN)
		seq_printf(out, "end rows=%llu\n", watch->total_rows + batch);
	else
		watch->kind->show_record(out, item);
	return 0;
}

static const struct seq_operations operations = {
	.start = seek_item,
	.next = next_item,
	.stop = stop_reading,
	.show = show_item,
};

/**
 * memalloc_watch_open() - give a file an idle watch
 * @kind: what it will measure
 * @file: the file being opened
 *
 * Context: Process. May sleep.
 * Return: 0 or -ENOMEM.
 */
int memalloc_watch_open(const struct memalloc_watch_kind *kind,
			struct file *file)
{
	struct memalloc_watch *watch;
	int err;

	watch = memalloc_memory_alloc(kind->session_bytes);
	if (!watch)
		return -ENOMEM;
	watch->kind = kind;
	raw_spin_lock_init(&watch->lock);

	err = seq_open(file, &operations);
	if (err)
		memalloc_memory_free(watch, kind->session_bytes);
	else
		((struct seq_file *)file->private_data)->private = watch;
	return err;
}

/**
 * memalloc_watch_release() - end a watch with its file
 * @inode: the file's inode
 * @file: a file from memalloc_watch_open()
 *
 * Context: Process. Sleeps until no probe of this watch is running.
 * Return: 0.
 */
int memalloc_watch_release(struct inode *inode, struct file *file)
{
	struct memalloc_watch *watch = memalloc_file_private(file);

	if (watch->state != MEMALLOC_WATCH_IDLE) {
		detach_hooks(watch);
		memalloc_tracepoint_quiesce();
		free_tables(watch);
		put_pid(watch->owner);
	}
	memalloc_memory_free(watch, watch->kind->session_bytes);
	return seq_release(inode, file);
}
