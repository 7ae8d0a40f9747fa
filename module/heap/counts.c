// SPDX-License-Identifier: GPL-2.0
/* Copies a heap session's counts and stacks out to the reader. */
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "heap/counts.h"
#include "heap/survey.h"

struct census {
	struct heap_sites *sites;
	struct memalloc_heap_site *rows;
	u32 count;
	u64 min_age_ms;
};

static u64 ms_since(unsigned long then)
{
	return jiffies64_to_msecs(jiffies - then);
}

static void count_block(const struct heap_block *block, void *data)
{
	u64 age_ms = ms_since(block->born_jiffies);
	const struct census *census = data;
	struct memalloc_heap_site *row;
	u32 weight;

	if (block->site->id >= census->count || age_ms < census->min_age_ms)
		return;
	row = &census->rows[block->site->id];
	row->oldest_ms = max(row->oldest_ms, age_ms);
	row->newest_ms = row->objects ? min(row->newest_ms, age_ms) : age_ms;
	weight = heap_sites_weight(census->sites, block->site, block->size);
	row->bytes += block->size * weight;
	row->objects += weight;
}

static void describe_site(struct heap_tally *tally,
			  struct memalloc_heap_site *row,
			  const struct heap_site *site, bool with_holdings)
{
	row->stack = site->stack->id;
	row->allocator = site->allocator;
	row->size_class = site->size_class;
	spin_lock(&tally->lock);
	if (with_holdings) {
		row->bytes = site->counts.bytes;
		row->objects = site->counts.objects;
	}
	row->allocs = site->counts.allocs;
	row->alloc_bytes = site->counts.alloc_bytes;
	spin_unlock(&tally->lock);
}

static int copy_sites(struct heap_session *session,
		      const struct memalloc_heap_counts *counts)
{
	struct census census = { &session->sites, NULL, counts->site_count,
				 counts->min_age_ms };
	bool walks = counts->ages || counts->min_age_ms;
	int err = 0;
	u32 id;

	census.rows =
		memalloc_alloc_uncharged(census.count, sizeof(*census.rows));
	if (!census.rows)
		return -ENOMEM;
	if (walks)
		memalloc_heap_processes_visit(&session->processes, count_block,
					      &census);
	for (id = 0; id < census.count; id++) {
		describe_site(&session->sites.tally, &census.rows[id],
			      xa_load(&session->sites.sites, id), !walks);
		cond_resched();
	}
	if (copy_to_user(u64_to_user_ptr(counts->sites), census.rows,
			 array_size(census.count, sizeof(*census.rows))))
		err = -EFAULT;
	kvfree(census.rows);
	return err;
}

/**
 * memalloc_heap_counts_read() - serve MEMALLOC_HEAP_COUNTS
 * @session: the session
 * @argument: the ioctl's
 *
 * Context: Process. Sleeps.
 * Return: 0, -EFAULT or -ENOMEM.
 */
int memalloc_heap_counts_read(struct heap_session *session,
			      struct memalloc_heap_counts __user *argument)
{
	struct memalloc_heap_counts counts;
	unsigned int i;
	int err;

	if (copy_from_user(&counts, argument, sizeof(counts)))
		return -EFAULT;
	memalloc_heap_processes_drain(&session->processes);
	memalloc_heap_survey_all(session);
	counts.site_count = memalloc_heap_sites_count(&session->sites);
	if (counts.site_count <= counts.capacity) {
		err = copy_sites(session, &counts);
		if (err)
			return err;
	}
	counts.elapsed_ms = ms_since(READ_ONCE(session->start_jiffies));
	counts.memory_bytes = memalloc_budget_used(&session->budget);
	counts.was_short = READ_ONCE(session->budget.was_short);
	counts.failures = atomic64_read(&session->failures);
	for (i = 0; i < MEMALLOC_HEAP_LOSSES; i++) {
		counts.lost[i] = atomic64_read(&session->losses.events[i]);
		counts.lost_bytes[i] = atomic64_read(&session->losses.bytes[i]);
	}
	return copy_to_user(argument, &counts, sizeof(counts)) ? -EFAULT : 0;
}

struct births {
	struct memalloc_heap_lives lives;
	unsigned long start_jiffies;
	u32 (*objects)[MEMALLOC_COHORTS];
};

static void count_birth(const struct heap_block *block, void *data)
{
	const struct births *births = data;
	const struct memalloc_heap_lives *lives = &births->lives;
	u64 born_ms =
		jiffies64_to_msecs(block->born_jiffies - births->start_jiffies);
	unsigned int cohort =
		memalloc_cohort(born_ms, lives->start_ms, lives->step_ms);

	if (block->site->id < lives->site_count &&
	    ms_since(block->born_jiffies) >= lives->min_age_ms)
		births->objects[block->site->id][cohort]++;
}

/**
 * memalloc_heap_counts_lives() - serve MEMALLOC_HEAP_LIVES
 * @session: the session
 * @argument: the ioctl's
 *
 * Context: Process. Sleeps.
 * Return: 0, -EFAULT, -EINVAL or -ENOMEM.
 */
int memalloc_heap_counts_lives(struct heap_session *session,
			       void __user *argument)
{
	struct births births = { .start_jiffies =
					 READ_ONCE(session->start_jiffies) };
	struct memalloc_heap_lives *lives = &births.lives;
	int err = 0;

	if (copy_from_user(lives, argument, sizeof(*lives)))
		return -EFAULT;
	if (!lives->step_ms ||
	    lives->site_count > memalloc_heap_sites_count(&session->sites))
		return -EINVAL;
	births.objects = memalloc_alloc_uncharged(lives->site_count,
						  sizeof(*births.objects));
	if (!births.objects)
		return -ENOMEM;
	memalloc_heap_processes_visit(&session->processes, count_birth,
				      &births);
	lives->old_frees = atomic64_read(&session->intake.old_frees);
	lives->wait_status = READ_ONCE(session->wait_status);
	if (copy_to_user(u64_to_user_ptr(lives->objects), births.objects,
			 array_size(lives->site_count,
				    sizeof(*births.objects))) ||
	    copy_to_user(argument, lives, sizeof(*lives)))
		err = -EFAULT;
	kvfree(births.objects);
	return err;
}

static int copy_habit(struct heap_sites *sites, u32 id,
		      struct memalloc_heap_habit __user *to)
{
	const struct heap_site *site = xa_load(&sites->sites, id);
	struct memalloc_heap_habit habit;

	spin_lock(&sites->tally.lock);
	habit.peak_bytes = heap_tally_at_peak(&sites->tally, &site->counts);
	habit.temporaries = site->counts.temporaries;
	spin_unlock(&sites->tally.lock);
	cond_resched();
	return copy_to_user(to, &habit, sizeof(habit)) ? -EFAULT : 0;
}

/* Context: Process. Sleeps. Serves MEMALLOC_HEAP_HABITS; 0, -EFAULT or -EINVAL. */
int memalloc_heap_counts_habits(struct heap_session *session,
				void __user *argument)
{
	struct heap_tally *tally = &session->sites.tally;
	struct memalloc_heap_habit __user *rows;
	struct memalloc_heap_habits habits;
	u32 id;

	if (copy_from_user(&habits, argument, sizeof(habits)))
		return -EFAULT;
	if (habits.site_count > memalloc_heap_sites_count(&session->sites))
		return -EINVAL;
	if (!habits.site_count)
		memalloc_heap_processes_drain(&session->processes);
	rows = u64_to_user_ptr(habits.sites);
	for (id = 0; id < habits.site_count; id++)
		if (copy_habit(&session->sites, id, &rows[id]))
			return -EFAULT;

	spin_lock(&tally->lock);
	habits.running_bytes = tally->running_bytes;
	habits.peak_ms =
		tally->peak_bytes ?
			jiffies64_to_msecs(tally->peak_jiffies -
					   READ_ONCE(session->start_jiffies)) :
			0;
	spin_unlock(&tally->lock);
	habits.preloaded = READ_ONCE(session->intake.preloaded);
	habits.trapped = READ_ONCE(session->intake.trapped);
	return copy_to_user(argument, &habits, sizeof(habits)) ? -EFAULT : 0;
}

/* Context: Process. Serves MEMALLOC_HEAP_PIDS; 0, -EFAULT or -ENOMEM. */
int memalloc_heap_counts_pids(struct heap_session *session,
			      void __user *argument)
{
	struct memalloc_heap_pids *list = kzalloc(sizeof(*list), GFP_KERNEL);
	int err;

	if (!list)
		return -ENOMEM;
	memalloc_heap_processes_list(&session->processes, list);
	err = copy_to_user(argument, list, sizeof(*list)) ? -EFAULT : 0;
	kfree(list);
	return err;
}

static u64 address_of(struct heap_session *session, u64 frame)
{
	const struct heap_image *image = memalloc_heap_images_by_id(
		&session->images, frame >> MEMALLOC_HEAP_OFFSET_BITS);

	return (image ? READ_ONCE(image->base) : 0) +
	       (frame & MEMALLOC_HEAP_OFFSET_MASK);
}

/**
 * memalloc_heap_counts_stack() - serve MEMALLOC_HEAP_STACK
 * @session: the session
 * @argument: the ioctl's
 *
 * Context: Process. May sleep.
 * Return: 0, -EFAULT or -ENOENT.
 */
int memalloc_heap_counts_stack(struct heap_session *session,
			       struct memalloc_heap_stack __user *argument)
{
	const struct heap_stack *stack;
	u32 id, i;

	if (get_user(id, &argument->id))
		return -EFAULT;
	stack = memalloc_heap_sites_stack_by_id(&session->sites, id);
	if (!stack)
		return -ENOENT;
	if (put_user(stack->depth, &argument->depth) ||
	    put_user(stack->truncated, &argument->truncated))
		return -EFAULT;
	for (i = 0; i < stack->depth; i++) {
		u64 address = address_of(session, stack->frames[i]);

		if (put_user(stack->frames[i], &argument->frames[i]) ||
		    put_user(address, &argument->addresses[i]))
			return -EFAULT;
	}
	return 0;
}
