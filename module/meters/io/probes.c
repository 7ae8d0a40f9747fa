// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the block and reclaim tracepoints into counts of traffic.
 *
 * Completions arrive in any context but NMI, the rest in the task that they are
 * about. Every probe may be preemptible.
 */
#include "meters/io/probes.h"

#if defined(CONFIG_BLOCK) && defined(CONFIG_EVENT_TRACING)

#include <linux/sched/clock.h>
#include <linux/swap.h>
#include <linux/timekeeping.h>
#include <trace/events/block.h>
#include <trace/events/vmscan.h>

#include "compat/block.h"
#include "compat/events.h"
#include "meters/io/traffic.h"

/*
 * Old kernels do not set reclaim_state during a cgroup's reclaim, so also look for
 * the note that on_reclaim_begin() leaves.
 */
static bool in_direct_reclaim(struct memalloc_io_traffic *traffic)
{
	if (!in_task() || current_is_kswapd())
		return false;
	return current->reclaim_state ||
	       memalloc_traffic_has_note(traffic, current);
}

/* Only now is the submitter known: a completion runs in some other task. */
static void on_new_request(void *meter, struct bio *bio)
{
	struct memalloc_io_traffic *traffic = memalloc_traffic_of(meter);
	struct memalloc_io_note note = { .reclaim = true };

	if (in_direct_reclaim(traffic))
		memalloc_traffic_note(traffic, bio, &note);
	else /* An earlier bio at this address may never have been issued. */
		memalloc_traffic_take_note(traffic, bio, &note);
}

/* Merging can put the bio that began a request anywhere in it. */
static struct memalloc_io_note take_notes(struct memalloc_io_traffic *traffic,
					  const struct request *request)
{
	struct memalloc_io_note all = {}, one;
	const struct bio *bio;

	if (!READ_ONCE(traffic->meter.slots.used))
		return all;
	for (bio = request->bio; bio; bio = bio->bi_next) {
		if (memalloc_traffic_take_note(traffic, bio, &one)) {
			all.reclaim |= one.reclaim;
			all.failed |= one.failed;
		}
	}
	return all;
}

/*
 * Only writes carry REQ_SWAP. A read from swap fills a swap-backed page that
 * has no contents yet, unlike a program's buffer under direct I/O.
 */
static bool is_swap(const struct request *request)
{
	struct bio *bio = request->bio;
	struct page *page;

	if (request->cmd_flags & REQ_SWAP)
		return true;
	if (req_op(request) != REQ_OP_READ || !bio_has_data(bio))
		return false;
	page = bio_page(bio);
	return page && compat_page_is_swap_backed(page) && !PageUptodate(page);
}

/*
 * A request can complete in parts. One that needs a cache flush completes its
 * data, and again, empty, after the flush. /proc/diskstats counts the last.
 */
static bool is_last_completion(struct request *request, unsigned int bytes)
{
	if (req_op(request) == REQ_OP_FLUSH)
		return true;
	return bytes == blk_rq_bytes(request) &&
	       !(request->rq_flags & RQF_FLUSH_SEQ);
}

static bool addresses_sectors(struct request *request)
{
	return req_op(request) != REQ_OP_FLUSH &&
	       !blk_rq_is_passthrough(request);
}

static void queue_event(struct memalloc_meter *meter, struct request *request,
			struct memalloc_io_event *event)
{
	unsigned long flags;

	event->sector = addresses_sectors(request) ? blk_rq_pos(request) :
						     MEMALLOC_IO_NO_SECTOR;
	memcpy(event->comm, current->comm, TASK_COMM_LEN - 1);

	raw_spin_lock_irqsave(&meter->lock, flags);
	event->pid = memalloc_meter_pid(meter, task_pid(current));
	event->cpu = smp_processor_id();
	event->time_ns = local_clock();
	memalloc_meter_queue(meter, event);
	raw_spin_unlock_irqrestore(&meter->lock, flags);
}

static void on_completion(void *data, struct request *request,
			  compat_completion_status status, unsigned int bytes)
{
	struct memalloc_io_traffic *traffic = memalloc_traffic_of(data);
	struct memalloc_io_note note = take_notes(traffic, request);
	struct gendisk *disk = compat_request_disk(request);
	struct memalloc_io_counts counts = {};
	struct memalloc_io_event event = {};

	BUILD_BUG_ON(RWBS_LEN > MEMALLOC_IO_LETTERS);
	/* A stacking driver can complete a request again after its last bio is done. */
	if (!request->bio && addresses_sectors(request))
		return;

	event.key.device = disk ? disk_devt(disk) : 0;
	event.key.swap = is_swap(request);
	event.key.reclaim = note.reclaim;
	compat_request_letters(request, event.key.letters);
	event.error = compat_completion_errno(status);
	event.sectors = bytes >> SECTOR_SHIFT;

	note.failed |= event.error != 0;
	counts.bytes = min(bytes, blk_rq_bytes(request));
	if (is_last_completion(request, counts.bytes)) {
		counts.requests = 1;
		counts.errors = note.failed;
	} else if ((note.reclaim || note.failed) && request->biotail) {
		memalloc_traffic_note(traffic, request->biotail, &note);
	}
	memalloc_traffic_count(traffic, &event.key, disk ? disk->disk_name : "",
			       &counts);
	if (traffic->meter.capacity)
		queue_event(&traffic->meter, request, &event);
}

static void on_reclaim_begin(void *meter)
{
	struct memalloc_io_note note = { .since_ns = ktime_get_ns() };

	memalloc_traffic_note(memalloc_traffic_of(meter), current, &note);
}

static void end_reclaim(void *meter, enum memalloc_io_scope scope,
			unsigned long pages)
{
	struct memalloc_io_traffic *traffic = memalloc_traffic_of(meter);
	struct memalloc_io_note note;
	u64 time_ns = 0;

	if (memalloc_traffic_take_note(traffic, current, &note))
		time_ns = ktime_get_ns() - note.since_ns;
	memalloc_traffic_stalled(traffic, scope, pages, time_ns);
}

static void on_system_reclaim_end(void *meter, unsigned long pages)
{
	end_reclaim(meter, MEMALLOC_IO_SYSTEM, pages);
}

COMPAT_GETRQ_PROBE(request_probe, on_new_request);
COMPAT_RECLAIM_BEGIN_PROBE(begin_probe, on_reclaim_begin);
COMPAT_RECLAIM_END_PROBE(system_end_probe, on_system_reclaim_end);

#ifdef CONFIG_MEMCG
static void on_cgroup_reclaim_end(void *meter, unsigned long pages)
{
	end_reclaim(meter, MEMALLOC_IO_CGROUP, pages);
}

COMPAT_RECLAIM_END_PROBE(cgroup_end_probe, on_cgroup_reclaim_end);
#endif

/*
 * Probes that remove notes are attached before those that add them, or some would
 * stay.
 */
static const struct memalloc_tracepoint all[] = {
	MEMALLOC_TRACEPOINT(block_rq_complete, on_completion),
	MEMALLOC_TRACEPOINT(block_getrq, request_probe),
	MEMALLOC_TRACEPOINT(mm_vmscan_direct_reclaim_end, system_end_probe),
	MEMALLOC_TRACEPOINT(mm_vmscan_direct_reclaim_begin, begin_probe),
#ifdef CONFIG_MEMCG
	MEMALLOC_TRACEPOINT(mm_vmscan_memcg_reclaim_end, cgroup_end_probe),
	MEMALLOC_TRACEPOINT(mm_vmscan_memcg_reclaim_begin, begin_probe),
#endif
};

/**
 * memalloc_io_get_hooks() - list the probes of an "io" meter
 * @hooks: room for them; left empty if the kernel has no block events
 *
 * Context: Any.
 */
void memalloc_io_get_hooks(struct memalloc_tracepoint *hooks)
{
	BUILD_BUG_ON(ARRAY_SIZE(all) > MEMALLOC_METER_HOOKS);
	memcpy(hooks, all, sizeof(all));
}

#else /* no block events */

void memalloc_io_get_hooks(struct memalloc_tracepoint *hooks)
{
}

#endif
