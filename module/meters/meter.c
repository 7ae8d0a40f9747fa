// SPDX-License-Identifier: GPL-2.0
/* The commands, the queue and the framing that "peak" and "io" share. */
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "base/budget.h"
#include "base/tagged.h"
#include "base/text.h"
#include "meters/meter.h"

#define MOST_ENTRIES SZ_16M

static void *record_at(const struct memalloc_meter *meter, u64 number)
{
	return meter->records +
	       number % meter->capacity * meter->kind->record_bytes;
}

/**
 * memalloc_meter_queue() - keep a record for the reader, or count it as dropped
 * @meter: the meter
 * @record: copied
 *
 * Context: Any, under the meter's lock.
 */
void memalloc_meter_queue(struct memalloc_meter *meter, const void *record)
{
	lockdep_assert_held(&meter->lock);
	if (meter->queued - meter->released == meter->capacity)
		meter->dropped++;
	else
		memcpy(record_at(meter, meter->queued++), record,
		       meter->kind->record_bytes);
}

/**
 * memalloc_meter_pid() - a pid as the meter's owner sees it
 * @meter: a meter that has started
 * @pid: the pid, or NULL
 *
 * Context: Any.
 * Return: Its number, or 0 if it is outside the owner's namespace.
 */
pid_t memalloc_meter_pid(const struct memalloc_meter *meter, struct pid *pid)
{
	return pid_nr_ns(pid, ns_of_pid(meter->owner));
}

static void set_state(struct memalloc_meter *meter,
		      enum memalloc_meter_state state)
{
	raw_spin_lock_irq(&meter->lock);
	meter->state = state;
	raw_spin_unlock_irq(&meter->lock);
}

static void detach_hooks(struct memalloc_meter *meter)
{
	unsigned int i = MEMALLOC_METER_HOOKS;

	while (i--)
		memalloc_tracepoint_detach(&meter->hooks[i]);
}

static int attach_hooks(struct memalloc_meter *meter)
{
	unsigned int i;
	int err = -EOPNOTSUPP;

	meter->kind->get_hooks(meter->hooks);
	for (i = 0; i < MEMALLOC_METER_HOOKS && meter->hooks[i].name; i++) {
		err = memalloc_tracepoint_attach(&meter->hooks[i], meter);
		if (err)
			break;
	}
	return err == -ENOENT ? -EOPNOTSUPP : err;
}

static void free_tables(struct memalloc_meter *meter)
{
	memalloc_slots_destroy(&meter->slots);
	memalloc_budget_free(&memalloc_budget, meter->records,
			     meter->capacity * meter->kind->record_bytes);
	meter->records = NULL;
	meter->capacity = 0;
}

static int allocate_tables(struct memalloc_meter *meter, unsigned int slots,
			   unsigned int records)
{
	const struct memalloc_meter_kind *kind = meter->kind;
	int err = memalloc_slots_init(&meter->slots, slots, kind->slot_bytes);

	if (err || !records)
		return err;
	meter->records = memalloc_budget_alloc(&memalloc_budget,
					       records * kind->record_bytes);
	if (!meter->records) {
		free_tables(meter);
		return -ENOMEM;
	}
	meter->capacity = records;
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

static int start(struct memalloc_meter *meter, char *options)
{
	unsigned int records = meter->kind->default_records;
	unsigned int slots = meter->kind->default_slots;
	int err;

	if (meter->state != MEMALLOC_METER_IDLE)
		return -EBUSY;
	err = parse_sizes(options, &slots, &records) ?:
		      allocate_tables(meter, slots, records);
	if (err)
		return err;

	meter->owner = get_pid(task_tgid(current));
	set_state(meter, MEMALLOC_METER_RUNNING);
	err = attach_hooks(meter);
	if (err) {
		/* Probes may have run, so this file cannot start afresh. */
		detach_hooks(meter);
		set_state(meter, MEMALLOC_METER_STOPPED);
	}
	return err;
}

static int stop(struct memalloc_meter *meter)
{
	if (meter->state != MEMALLOC_METER_RUNNING)
		return -EINVAL;
	/* A probe that is still running checks the state, so there is no need to wait. */
	set_state(meter, MEMALLOC_METER_STOPPED);
	detach_hooks(meter);
	if (meter->kind->stop)
		meter->kind->stop(meter);
	return 0;
}

static int release_batch(struct memalloc_meter *meter)
{
	raw_spin_lock_irq(&meter->lock);
	meter->released = meter->batch_end;
	raw_spin_unlock_irq(&meter->lock);
	return 0;
}

static int next_batch(struct memalloc_meter *meter)
{
	raw_spin_lock_irq(&meter->lock);
	meter->released = meter->batch_end;
	meter->batch_end = meter->queued;
	raw_spin_unlock_irq(&meter->lock);
	return 0;
}

static int run_command(struct memalloc_meter *meter, char *line)
{
	const char *command = strsep(&line, " ");

	if (!strcmp(command, "start"))
		return start(meter, line);
	if (!strcmp(command, "stop") && !line)
		return stop(meter);
	if (!strcmp(command, "next") && !line)
		return next_batch(meter);
	if (!strcmp(command, "done") && !line)
		return release_batch(meter);
	return -EINVAL;
}

/* Takes one command: "start [slots=N] [records=N]", "next", "done" or "stop". */
int memalloc_meter_write(void *state, const char __user *data, size_t size)
{
	char *line = memalloc_text_copy_line(data, size, NULL);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	err = run_command(state, line);
	kfree(line);
	return err;
}

/* The steps are the totals, and each record of the batch. */
int memalloc_meter_find(void *state, loff_t step)
{
	const struct memalloc_meter *meter = state;

	return step <= meter->batch_end - meter->released;
}

static void show_totals(struct seq_file *out, struct memalloc_meter *meter)
{
	static const char *const states[] = {
		[MEMALLOC_METER_IDLE] = "idle",
		[MEMALLOC_METER_RUNNING] = "running",
		[MEMALLOC_METER_STOPPED] = "stopped",
	};

	memalloc_tagged_begin(out, meter->kind->file.name);
	seq_printf(out, " state=%s dropped=%llu\n", states[meter->state],
		   READ_ONCE(meter->dropped));
	meter->kind->show_totals(out, meter);
}

/* Probes never write to the batch, so it is read without the lock. */
void memalloc_meter_show(struct seq_file *out, loff_t step)
{
	struct memalloc_meter *meter = out->private;

	if (step)
		meter->kind->show_record(
			out, record_at(meter, meter->released + step - 1));
	else
		show_totals(out, meter);
}

/* The state holds a table, so it counts against the memory cap. */
int memalloc_meter_open(const struct memalloc_file *entry, void *state)
{
	struct memalloc_meter *meter = state;

	if (!memalloc_budget_charge(&memalloc_budget, entry->state_bytes))
		return -ENOMEM;
	meter->kind = container_of(entry, struct memalloc_meter_kind, file);
	raw_spin_lock_init(&meter->lock);
	return 0;
}

/* Sleeps until no probe of this meter is running. */
void memalloc_meter_release(void *state)
{
	struct memalloc_meter *meter = state;

	if (meter->state != MEMALLOC_METER_IDLE) {
		detach_hooks(meter);
		memalloc_tracepoint_quiesce();
		free_tables(meter);
		put_pid(meter->owner);
	}
	if (meter->kind)
		memalloc_budget_uncharge(&memalloc_budget,
					 meter->kind->file.state_bytes);
}
