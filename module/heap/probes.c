// SPDX-License-Identifier: GPL-2.0
/* Puts uprobes where the reader says, in followed processes only. */
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/workqueue.h>

#include "heap/calls.h"
#include "heap/probes.h"
#include "memory.h"

/* A change to the targets' code; see run_in_worker(). */
struct patching {
	struct work_struct work;
	struct heap_session *session;
	struct heap_image *image;
	const struct memalloc_heap_probe *wanted;
	int err;
};

/*
 * The kernel writes breakpoints through get_user_pages(), which fails once the
 * caller has been sent SIGKILL, and then leaves them in the target for good.
 * Nobody can kill a worker.
 */
static void run_in_worker(struct patching *patching, work_func_t function)
{
	INIT_WORK_ONSTACK(&patching->work, function);
	queue_work(system_long_wq, &patching->work);
	flush_work(&patching->work);
	destroy_work_on_stack(&patching->work);
}

static struct heap_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct heap_probe, uprobe.consumer);
}

/* Called, under @mm's lock, to decide whether it gets the breakpoint. */
static bool filter(COMPAT_UPROBE_FILTER_ARGUMENTS)
{
	const struct heap_probe *probe = probe_of(consumer);

	/* In a file that was overwritten, the offset could be anywhere. */
	return heap_image_is_current(probe->image) &&
	       memalloc_heap_processes_use(&probe->session->processes, mm);
}

/* Runs in the thread that hit the breakpoint, whoever put that there. */
static int handler(COMPAT_UPROBE_HANDLER_ARGUMENTS)
{
	const struct heap_probe *probe = probe_of(consumer);

	if (likely(memalloc_heap_calls_hit(probe, regs)))
		return 0;
	/* A stranger may share the address space of a followed process. */
	if (memalloc_heap_processes_use(&probe->session->processes,
					current->mm))
		return 0;
	return UPROBE_HANDLER_REMOVE;
}

static bool are_valid(const struct memalloc_heap_probe *wanted, u32 count,
		      const struct inode *inode)
{
	u32 i;

	for (i = 0; i < count; i++)
		if (wanted[i].role >= MEMALLOC_HEAP_ROLES ||
		    wanted[i].offset >= i_size_read(inode) ||
		    (i && wanted[i].role < wanted[i - 1].role))
			return false;
	return true;
}

/* The kernel would go on stepping the instructions that it copied before. */
static bool was_probed_before(const struct heap_image *image)
{
	const struct heap_image *older = image;

	while ((older = older->next_in_bucket))
		if (older->inode == image->inode && older->probe_count)
			return true;
	return false;
}

static int register_probe(struct heap_session *session,
			  struct heap_image *image, struct heap_probe *probe,
			  const struct memalloc_heap_probe *wanted)
{
	int err;

	probe->session = session;
	probe->image = image;
	probe->role = wanted->role;
	probe->frame = heap_frame_key(image, wanted->function);
	probe->uprobe.inode = image->inode;
	probe->uprobe.offset = wanted->offset;
	probe->uprobe.consumer.handler = handler;
	probe->uprobe.consumer.filter = filter;
	err = compat_uprobe_register(&probe->uprobe);
	probe->registered = !err;
	return err;
}

static void register_all(struct work_struct *work)
{
	struct patching *patching = container_of(work, struct patching, work);
	struct heap_image *image = patching->image;
	u32 i;

	for (i = 0; !patching->err && i < image->probe_count; i++)
		patching->err = register_probe(patching->session, image,
					       &image->probes[i],
					       &patching->wanted[i]);
}

/**
 * memalloc_heap_probes_place() - put an image's breakpoints in
 * @session: the session
 * @image: an image that has none
 * @load: what the reader sent
 *
 * Returns and frees come before allocations, and the first failure ends the
 * work. So at no moment is a block recorded whose free would be missed.
 *
 * Context: Process, under the session's lock. May sleep.
 * Return: 0; -ESTALE if the file was overwritten after being probed; -EINVAL,
 * -EFAULT, -ENOMEM, or why the kernel refused a uprobe.
 */
int memalloc_heap_probes_place(struct heap_session *session,
			       struct heap_image *image,
			       const struct memalloc_heap_load *load)
{
	struct patching patching = { .session = session, .image = image };
	struct memalloc_heap_probe *wanted;
	u32 count = load->probe_count;
	int err = -EINVAL;

	lockdep_assert_held(&session->lock);
	if (!count)
		return 0;
	if (count > MEMALLOC_HEAP_PROBES_MAX)
		return -EINVAL;
	if (was_probed_before(image))
		return -ESTALE;
	wanted = memdup_user(u64_to_user_ptr(load->probes),
			     count * sizeof(*wanted));
	if (IS_ERR(wanted))
		return PTR_ERR(wanted);
	if (!are_valid(wanted, count, image->inode))
		goto out;

	err = -ENOMEM;
	image->probes =
		memalloc_memory_alloc_reserved(count * sizeof(*image->probes));
	if (!image->probes)
		goto out;
	image->probe_count = count;
	patching.wanted = wanted;
	run_in_worker(&patching, register_all);
	err = patching.err;
out:
	kfree(wanted);
	return err;
}

static void unregister_all(struct work_struct *work)
{
	struct heap_session *session =
		container_of(work, struct patching, work)->session;
	struct heap_image *image;
	u32 id, i;

	/* Images that handlers add meanwhile have no probes. */
	for (id = 1; (image = memalloc_heap_images_by_id(&session->images, id));
	     id++)
		for (i = image->probe_count; i--;)
			if (image->probes[i].registered)
				compat_uprobe_unregister(
					&image->probes[i].uprobe);
	compat_uprobe_quiesce();

	for (id = 1; (image = memalloc_heap_images_by_id(&session->images, id));
	     id++)
		memalloc_memory_free(image->probes,
				     image->probe_count *
					     sizeof(*image->probes));
}

/**
 * memalloc_heap_probes_remove_all() - restore every target's code
 * @session: a session that is closing, and that nobody waits on
 *
 * Context: Process. Sleeps until no handler is running.
 */
void memalloc_heap_probes_remove_all(struct heap_session *session)
{
	struct patching patching = { .session = session };

	run_in_worker(&patching, unregister_all);
}
