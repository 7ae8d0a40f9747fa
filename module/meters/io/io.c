// SPDX-License-Identifier: GPL-2.0
/* The "io" file: block traffic and direct reclaim, as tagged text. */
#include <linux/fs.h>
#include <linux/mm.h>

#include "base/tagged.h"
#include "meters/io/probes.h"
#include "meters/io/traffic.h"

static void show_key(struct seq_file *out, const struct memalloc_io_key *key)
{
	seq_printf(out, " major=%u minor=%u rwbs=%s swap=%d reclaim=%d",
		   MAJOR(key->device), MINOR(key->device), key->letters,
		   key->swap, key->reclaim);
}

static void show_row(struct seq_file *out, const struct memalloc_io_row *row)
{
	seq_puts(out, "traffic");
	show_key(out, &row->key);
	memalloc_tagged_text(out, "name", row->name);
	seq_printf(out, " requests=%lld bytes=%lld errors=%lld\n",
		   (s64)atomic64_read(&row->requests),
		   (s64)atomic64_read(&row->bytes),
		   (s64)atomic64_read(&row->errors));
}

static void show_stalls(struct seq_file *out,
			struct memalloc_io_traffic *traffic,
			enum memalloc_io_scope scope, const char *name)
{
	struct memalloc_io_stalls stalls;

	raw_spin_lock_irq(&traffic->meter.lock);
	stalls = traffic->stalls[scope];
	raw_spin_unlock_irq(&traffic->meter.lock);
	seq_printf(out,
		   "reclaim scope=%s stalls=%llu bytes=%llu time_ns=%llu\n",
		   name, stalls.count, stalls.pages << PAGE_SHIFT,
		   stalls.time_ns);
}

static void show_totals(struct seq_file *out, struct memalloc_meter *meter)
{
	struct memalloc_io_traffic *traffic = memalloc_traffic_of(meter);
	unsigned int i;

	seq_printf(out, "lost completions=%lld notes=%llu\n",
		   (s64)atomic64_read(&traffic->lost_completions),
		   READ_ONCE(traffic->lost_notes));
	show_stalls(out, traffic, MEMALLOC_IO_SYSTEM, "system");
	show_stalls(out, traffic, MEMALLOC_IO_CGROUP, "cgroup");

	for (i = 0; i < MEMALLOC_IO_ROWS; i++) {
		/* Pairs with the release in claim_row(). */
		if (smp_load_acquire(&traffic->rows[i].used))
			show_row(out, &traffic->rows[i]);
	}
}

static void show_event(struct seq_file *out, const void *record)
{
	const struct memalloc_io_event *event = record;

	seq_puts(out, "completion");
	show_key(out, &event->key);
	if (event->sector != MEMALLOC_IO_NO_SECTOR)
		seq_printf(out, " sector=%llu", event->sector);
	seq_printf(out, " sectors=%u error=%d time_ns=%llu cpu=%d pid=%d",
		   event->sectors, event->error, event->time_ns, event->cpu,
		   event->pid);
	memalloc_tagged_text(out, "comm", event->comm);
	seq_putc(out, '\n');
}

const struct memalloc_meter_kind memalloc_io_meter = {
	.file = MEMALLOC_METER_FILE("io", struct memalloc_io_traffic),
	.slot_bytes = sizeof(struct memalloc_io_note),
	.record_bytes = sizeof(struct memalloc_io_event),
	.default_slots = 8192,
	.get_hooks = memalloc_io_get_hooks,
	.show_totals = show_totals,
	.show_record = show_event,
};
